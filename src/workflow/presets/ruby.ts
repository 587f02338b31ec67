import { has, textOf } from "./layout.ts";
import { type Preset, TEST_FOLDERS } from "./preset.ts";

const MANIFESTS = ["Gemfile", "gems.rb", "*.gemspec"];
const RAKEFILES = "{Rakefile,rakefile}{,.rb}";
/** The system's own folder of gems is not writable in the sandbox, and one in the project would be built for each checkout. */
const SETUP = 'bundle config set --local path "~/.cache/bundle" && bundle install';

export const ruby: Preset = (layout) => {
  if (!has(layout, "Gemfile", "gems.rb")) return undefined;
  const gems = textOf(layout, ...MANIFESTS);
  const hasSpecs = has(layout, ".rspec") || (/\brspec\b/.test(gems) && has(layout, "spec/*.rb"));
  const hasTask = /TestTask|load_tasks|engine\.rake|task\W+test\b/.test(textOf(layout, RAKEFILES));
  const hasTests = has(layout, hasSpecs ? "test/*.rb" : "{test,spec}/*.rb");
  const isSure = hasSpecs || hasTests;
  // A Gemfile alone may be there for Jekyll or CocoaPods.
  if (!isSure && !has(layout, "*.gemspec", "config.ru", RAKEFILES)) return undefined;
  // Each gem in a folder of its own has its own way to run its tests.
  const hasMoreGems = has(layout, "*.gemspec") && /^[^#\n]*\bpath(:| *=>) *["'](\.\/)?\w/m.test(gems);
  const isKnown = !hasMoreGems && (hasTask || !hasTests);
  const rspec = hasSpecs || (!hasTests && /\brspec\b/.test(gems));
  const rake = hasTests || (hasTask && !rspec);
  return {
    isSure,
    commands: {
      setup: SETUP,
      test: isKnown && [rspec && "bundle exec rspec", rake && "bundle exec rake test"].filter((each) => each !== false),
      lint: has(layout, ".rubocop.yml") && /\brubocop\b/.test(gems) && "bundle exec rubocop",
    },
    tests: [
      ...[...TEST_FOLDERS, "**/spec/**", "**/*_{spec,test}.rb"],
      ...["!vendor/**", "!**/spec/examples.txt", "!**/dummy/{log,tmp,storage}/**"],
    ],
    sources: ["**/*.rb"],
    settings: [...MANIFESTS, RAKEFILES, ".rspec", ".rspec-local"],
  };
};
