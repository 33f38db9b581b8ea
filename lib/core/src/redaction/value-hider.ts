import { type Fingerprinter, isFingerprint } from "./fingerprint.ts";
import { isJsonObject, type Json, type JsonObject, parseJson, stringifyJson } from "../general/json.ts";
import { mapChildren, parsePathPattern, rewrite } from "../paths/path-pattern.ts";

/** `kind: Secret` in JSON or YAML, however often it has been quoted and escaped. */
const SECRET_KIND = /kind[\\"' ]{0,16}:(?:[\s\\"']|\\[nrt]){0,64}Secret(?:List)?\b/;
const DATA_KEY = /(?:^|[^A-Za-z]|\\[nrt])(?:data|stringData)[\\"' ]{0,16}:/;

export function mentionsSecret(text: string): boolean {
  return text.includes("Secret") && SECRET_KIND.test(text);
}

/** On a Secret, only these stay readable. Nobody can list the tools that keep copies, or their encodings. */
const HARMLESS_ANNOTATION = new RegExp(
  `^(${[
    "kubernetes.io/service-account.(name|uid)",
    "meta.helm.sh/release-(name|namespace)",
    "helm.sh/(hook|hook-weight|hook-delete-policy|resource-policy)",
    "argocd.argoproj.io/(tracking-id|sync-wave|sync-options|hook)",
    "cert-manager.io/(certificate-name|common-name|(alt-names|ip-sans|uri-sans)|issuer-(name|kind|group))",
    "sealedsecrets.bitnami.com/(managed|cluster-wide|namespace-wide)",
  ]
    .join("|")
    .replaceAll(".", "\\.")})$`,
);

/** A shorter value turns up in other text by chance. */
const MIN_COPY_LENGTH = 6;

const ANNOTATIONS = [parsePathPattern("metadata.annotations")];
const LABELS = [parsePathPattern("metadata.labels")];
const FIELD_SETS = [parsePathPattern("metadata.managedFields.fieldsV1")];

/** Hides values in one object. It remembers them, in order to find their copies. It never modifies its input. */
export class ValueHider {
  readonly #fingerprint: Fingerprinter;
  readonly #hidden = new Set<string>();

  constructor(fingerprint: Fingerprinter) {
    this.#fingerprint = fingerprint;
  }

  /** Hides every value at or below this one. Keys stay, so that a diff can say which value changed. */
  hide(value: Json): Json {
    if (typeof value === "object") return mapChildren(value, (child) => this.hide(child));
    if (isFingerprint(value)) return value;
    this.#hidden.add(String(value));
    return this.#fingerprint(String(value));
  }

  secret(secret: JsonObject): Json {
    const hidden = mapChildren(secret, (child, key) => {
      if (key === "data")
        return isJsonObject(child) ? mapChildren(child, (one) => this.#hideBase64(one)) : this.hide(child);
      return key === "stringData" ? this.hide(child) : child;
    });
    return this.#hideMetadata(hidden, (key) => !HARMLESS_ANNOTATION.test(key));
  }

  /** Finds Secrets in the body of another object, and in manifests that it holds as text. */
  embeddedSecrets(value: Json): Json {
    if (typeof value === "string") return this.#manifest(value);
    if (isJsonObject(value) && value.kind === "Secret" && ("data" in value || "stringData" in value)) {
      return this.secret(value);
    }
    if (isJsonObject(value) && value.kind === "SecretList" && Array.isArray(value.items)) {
      const items = mapChildren(value.items, (item) => (isJsonObject(item) ? this.secret(item) : item));
      return items === value.items ? value : { ...value, items };
    }
    return mapChildren(value, (child) => this.embeddedSecrets(child));
  }

  /** Hides what holds a hidden value, and any saved copy of the object, which may hold an older one. */
  copies(object: Json): Json {
    const hidden = this.#hideMetadata(object, isSavedCopy);
    return rewrite(hidden, FIELD_SETS, (set) => this.#withoutHiddenMembers(set))!;
  }

  /** Hashes the decoded bytes, so that `data` and `stringData` agree. */
  #hideBase64(value: Json): Json {
    if (typeof value !== "string") return this.hide(value);
    const bytes = Buffer.from(value, "base64");
    if (bytes.toString("base64") !== value.replaceAll(/\s/g, "")) return this.hide(value);
    this.#hidden.add(bytes.toString());
    return this.#fingerprint(bytes);
  }

  #manifest(text: string): string {
    if (!mentionsSecret(text) || !DATA_KEY.test(text)) return text;
    let manifest: Json;
    try {
      manifest = parseJson(text);
    } catch {
      // YAML, a template or a script: where its values end cannot be known for sure.
      return this.#fingerprint(text);
    }
    const redacted = this.embeddedSecrets(manifest);
    return redacted === manifest ? text : stringifyJson(redacted);
  }

  #hideMetadata(object: Json, isSuspect: (key: string, value: string) => boolean): Json {
    const hideWhere = (test: (key: string, value: string) => boolean) => (entries: Json) => {
      if (!isJsonObject(entries)) return this.hide(entries);
      return mapChildren(entries, (value, key) => {
        const text = typeof value === "string" ? value : stringifyJson(value);
        return !isFingerprint(text) && test(String(key), text) ? this.#fingerprint(text) : value;
      });
    };
    const holdsCopy = this.#copyFinder();
    const annotations = hideWhere((key, value) => isSuspect(key, value) || holdsCopy(value));
    const labels = hideWhere((_, value) => holdsCopy(value));
    return rewrite(rewrite(object, ANNOTATIONS, annotations)!, LABELS, labels)!;
  }

  #copyFinder(): (text: string) => boolean {
    let forms: string[] | undefined;
    return (text) => {
      forms ??= [...this.#hidden]
        .map((value) => value.trim())
        .filter((value) => value.length >= MIN_COPY_LENGTH)
        .flatMap(encodingsOf);
      return forms.some((form) => text.includes(form));
    };
  }

  /** managedFields quotes the members of sets (`v:"x"`) and the keys of list elements (`k:{"name":"x"}`). */
  #withoutHiddenMembers(set: Json): Json {
    return mapChildren(set, (child, key) => {
      const quoted = /^[kv]:/.test(String(key)) ? (String(key).match(/"(?:\\.|[^"\\])*"/g) ?? []) : [];
      const isHidden = quoted.some((one) => this.#hidden.has(one.slice(1, -1).replaceAll(/\\(.)/g, "$1")));
      return isHidden ? undefined : this.#withoutHiddenMembers(child);
    });
  }
}

function isSavedCopy(key: string, value: string): boolean {
  return /applied|original/i.test(key) || /^\s*\{|apiVersion|^[\w+/=-]{100}/.test(value);
}

/** The ways in which a value is commonly written inside other text. */
export function encodingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const json = JSON.stringify(value).slice(1, -1);
  const goJson = json.replaceAll(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
  const url = encodeURIComponent(bytes.toString());
  return [...new Set([value, json, goJson, url, bytes.toString("base64").replace(/={1,2}$/, "")])];
}
