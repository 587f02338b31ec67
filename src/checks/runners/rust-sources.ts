// Finds the files of Rust tests, whose names give only a path of modules.
import { basename, dirname, join, relative, resolve } from "node:path";
import { isInside } from "../../support/paths.ts";
import { filesIn, isFileWithin, readWithin } from "./files.ts";

export interface Target {
  /** Its package's. */
  folder: string;
  /** The file that the compiler is given. */
  root: string;
  kind: string;
}

/** Unit tests that have a file to themselves. */
const TEST_FILE = /(^|[\\/_])tests?(\.rs$|[\\/])/;

export class RustSources {
  readonly #top: string;
  readonly #modules = new Map<string, string>();

  constructor(top: string) {
    this.#top = top;
  }

  placeOfTest({ folder, root, kind }: Target, name: string): { file: string; isInline?: true } {
    const modules = name.split("::").slice(0, -1);
    const key = [root, ...modules].join("::");
    const file = this.#modules.get(key) ?? this.#fileOfModule(root, modules);
    this.#modules.set(key, file);
    return kind === "test" || TEST_FILE.test(relative(folder, file)) ? { file } : { file, isInline: true };
  }

  /** The path is from the workspace, which is the package's folder or one above it. */
  fileOfDoctest({ folder, root }: Target, path: string): string {
    for (let base = folder; isInside(this.#top, base) && base !== dirname(base); base = dirname(base)) {
      if (isFileWithin(this.#top, resolve(base, path))) return resolve(base, path);
    }
    return root;
  }

  folderOfPackage(name: string): string | undefined {
    const nameIn = (file: string): string | undefined =>
      /^\[package\][\s\S]*?^name\s*=\s*["']([^"']+)/m.exec(readWithin(this.#top, file))?.[1];
    const manifest = filesIn(this.#top, ["**/Cargo.toml", "!**/target/**"]).find((file) => nameIn(file) === name);
    return manifest && dirname(manifest);
  }

  #fileOfModule(root: string, modules: string[]): string {
    let [file, folder] = [root, dirname(root)];
    for (const name of modules.map((each) => each.replace(/^r#|[^\p{ID_Continue}]/gu, ""))) {
      const declaration = `(?:#\\[path\\s*=\\s*"([^"]+)"\\][^;{]*?)?\\bmod\\s+(?:r#)?${name}\\s*;`;
      const [isDeclared, path] = new RegExp(declaration).exec(readWithin(this.#top, file)) ?? [];
      const places = path ? [resolve(dirname(file), path)] : [join(folder, `${name}.rs`), join(folder, name, "mod.rs")];
      // A module with no file of its own is written in its parent's.
      const own = isDeclared && places.find((place) => isFileWithin(this.#top, place));
      folder = own && (path || basename(own) === "mod.rs") ? dirname(own) : join(folder, name);
      file = own || file;
    }
    return file;
  }
}
