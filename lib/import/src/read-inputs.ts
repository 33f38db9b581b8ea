import { createReadStream } from "node:fs";
import { asClusterName } from "@spoor/core/changes/cluster-name";
import { codeOf } from "@spoor/core/general/errors";
import type { JsonObject } from "@spoor/core/general/json";
import { MIB } from "./document.ts";
import type { EvidenceDocument } from "./import-evidence.ts";
import { type ImportedItem, readItems } from "./imported-items.ts";
import { findInputFiles, STDIN } from "./input-files.ts";
import { splitDocuments } from "./split-documents.ts";

export type { ImportedItem };

export interface Progress {
  /** As stored, so before any decompression. */
  bytes: number;
  /** Unknown when reading a pipe. */
  totalBytes: number | undefined;
  objects: number;
}

export interface Problem {
  file: string;
  line: number;
  /** Never quotes the file, which may hold a Secret. */
  message: string;
}

export interface ReadOptions {
  /** Overrides the cluster that a line names. */
  cluster?: string | undefined;
  /** The time of an object that has none of its own. */
  now: number;
  onProblem(problem: Problem): void;
  /** Takes the audit events and admission reviews among the documents. */
  onEvidence?: ((documents: EvidenceDocument[]) => Promise<void>) | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

const BATCH_SIZE = 1000;

/** The objects in files, folders and stdin, in order. What is bad is reported and skipped; a wrong path throws. */
export async function* readInputs(
  paths: readonly string[],
  options: ReadOptions,
): AsyncGenerator<ImportedItem[]> {
  const cluster = options.cluster === undefined ? undefined : asClusterName(options.cluster);
  const files = await findInputFiles(paths);
  const total = files.reduce((sum, { size }) => sum + (size ?? Number.NaN), 0);
  const progress: Progress = { bytes: 0, totalBytes: Number.isNaN(total) ? undefined : total, objects: 0 };

  async function* bytesOf(path: string): AsyncGenerator<Buffer> {
    const stream = path === STDIN ? process.stdin : createReadStream(path, { highWaterMark: MIB });
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      progress.bytes += chunk.length;
      options.onProgress?.({ ...progress });
      yield chunk;
    }
  }

  for (const { path } of files) {
    let line = 0;
    const items: ImportedItem[] = [];
    const evidence: EvidenceDocument[] = [];
    const onProblem = (message: string, at = line): void =>
      options.onProblem({ file: path === STDIN ? "stdin" : path, line: at || 1, message });
    function onEvidence(name: string, value: JsonObject): void {
      const at = line;
      evidence.push({ cluster: name, value, onProblem: (message) => onProblem(message, at) });
    }
    const context = {
      cluster,
      now: options.now,
      onProblem,
      onItem: (item: ImportedItem) => items.push(item),
      onEvidence: options.onEvidence && onEvidence,
    };
    try {
      for await (const documents of splitDocuments(bytesOf(path))) {
        for (const document of documents) {
          line = document.line;
          if ("problem" in document) onProblem(document.problem);
          else readItems(document, context);
        }
        progress.objects += items.length + evidence.length;
        if (evidence.length > 0) await options.onEvidence?.(evidence.splice(0));
        while (items.length > 0) yield items.splice(0, BATCH_SIZE);
        options.onProgress?.({ ...progress });
      }
      // A failed `kubectl get > file` leaves an empty file, which must not pass for a successful import.
      if (line === 0) onProblem("the file is empty");
    } catch (error) {
      const code = codeOf(error);
      if (code?.startsWith("Z_")) onProblem("the gzip data is cut short or damaged after this line");
      else if (code && /^E[A-Z]+$/.test(code)) onProblem(`cannot read the file (${code})`);
      else throw error;
    }
  }
}
