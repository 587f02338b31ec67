// Inputs and outputs that several file blocks share.
import type { Schema } from "../../support/schema.ts";
import { WRITABLE_ENCODINGS } from "./encoding.ts";

export const pathInput: Schema = {
  type: "string",
  minLength: 1,
  description: "The file, relative to the server's folder. `~` is expanded, and a symbolic link is refused.",
};

export const createParentsInput: Schema = { type: "boolean", default: true, description: "Create missing folders." };

export const writableEncodingInput: Schema = {
  type: "string",
  default: "utf-8",
  description: `One of ${WRITABLE_ENCODINGS}.`,
};

export const pathOutput = { description: "The file's absolute path.", empty: "" };
export const sizeOutput = { description: "The size of the file as written.", empty: 0 };
export const createdOutput = { description: "False if the file was already there.", empty: false };
