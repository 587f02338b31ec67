import type { Secrets } from "./secrets.ts";

export const LOG_LEVELS = ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export type Log = Record<"debug" | "info" | "warn" | "error", (message: string) => void>;

interface LogOptions {
  logLevel: LogLevel;
  logFormat: "text" | "json";
  secrets: Secrets;
}

/** Logs go to stderr, because stdout belongs to the protocol. */
export function createLog({ logLevel, logFormat, secrets }: LogOptions): Log {
  const writer = (level: LogLevel) => (text: string) => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(logLevel)) return;
    const entry = { time: new Date().toISOString(), level: level.toLowerCase(), message: secrets.maskText(text) };
    console.error(logFormat === "json" ? JSON.stringify(entry) : `stepgate ${entry.level}: ${entry.message}`);
  };
  return { debug: writer("DEBUG"), info: writer("INFO"), warn: writer("WARNING"), error: writer("ERROR") };
}
