// The part of a body in which a person says what should change. `withLineComments` makes one text of it.
import type { Schema } from "../../support/schema.ts";
import type { LineComment } from "../../view/line-comments.ts";
import { fields, TEXT } from "./route.ts";

const LINE: Record<keyof LineComment, Schema> = {
  path: { type: "string", minLength: 1, maxLength: 4096 },
  side: { enum: ["old", "new"] },
  line: { type: "integer", minimum: 1 },
  text: TEXT,
  comment: TEXT,
};

export interface Feedback {
  comment?: string;
  lines?: LineComment[];
}

export const FEEDBACK: Record<keyof Feedback, Schema> = {
  comment: TEXT,
  lines: { type: "array", items: fields(LINE, ...Object.keys(LINE)) },
};
