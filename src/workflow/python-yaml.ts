import {
  defineScalarTag,
  FAILSAFE_SCHEMA,
  floatYaml11Tag,
  intYaml11Tag,
  mergeTag,
  NOT_RESOLVED,
  nullYaml11Tag,
  type ScalarTagDefinition,
} from "js-yaml";

const YES = /^(yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const NO = /^(no|No|NO|false|False|FALSE|off|Off|OFF)$/;

/** Unlike the standard, Python leaves a lone y or n as text. */
const bool = defineScalarTag("tag:yaml.org,2002:bool", {
  implicit: true,
  resolve: (source) => YES.test(source) || (NO.test(source) ? false : NOT_RESOLVED),
  identify: (value) => typeof value === "boolean",
});

/** An integer whose digits a double would change stays text. */
export function keepingDigits(int: ScalarTagDefinition<number>): ScalarTagDefinition<number | string> {
  return defineScalarTag<number | string>(int.tagName, {
    ...int,
    resolve(source, ...rest) {
      const number = int.resolve(source, ...rest);
      const digits = source.replace(/^\+|_/g, "");
      if (number === NOT_RESOLVED) return NOT_RESOLVED;
      return Number.isSafeInteger(number) || String(number) === digits ? number : digits;
    },
  });
}

/** YAML 1.1 as Python reads it, which is what block workflows were written for. Dates stay text, as JSON has none. */
export const PYTHON_YAML = FAILSAFE_SCHEMA.withTags(
  nullYaml11Tag,
  bool,
  keepingDigits(intYaml11Tag),
  floatYaml11Tag,
  mergeTag,
);
