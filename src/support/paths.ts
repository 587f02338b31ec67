import { isAbsolute, relative, sep } from "node:path";

/** Whether `path` is the folder or lies below it. Both must be absolute; links are the caller's concern. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}
