type Log = (fields: Record<string, unknown>, message: string) => void;

/** The part of pino that Spoor uses. Fields never hold an object's content. */
export interface Logger {
  debug: Log;
  info: Log;
  warn: Log;
  error: Log;
}

const ignore: Log = () => {};
export const silentLogger: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
