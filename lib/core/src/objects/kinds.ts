import { BUILT_IN_RESOURCES, guessResource } from "./built-in-resources.ts";
import { SpoorError } from "../general/errors.ts";
import { globMatcher, type Predicate } from "../general/glob.ts";
import { groupOf } from "./object.ts";
import { type Resource, typeOf } from "./resource.ts";
import { didYouMean, quoted } from "../general/suggest.ts";

export { BUILT_IN_RESOURCES };

export interface TypeMeta {
  apiVersion: string;
  kind: string;
}

/**
 * The types that `text` names, as kubectl takes it: `deploy`, `Deployment`, `deployments.apps`,
 * `deployments.v1.apps`, or a category such as `all`. A name that several groups share gives them all,
 * a built-in one first. The built-in table is used only when none of `resources` fits.
 */
export function resolveKind(text: string, resources: readonly Resource[] = []): Resource[] {
  for (const known of [resources, BUILT_IN_RESOURCES]) {
    const found = lookUp(text.trim().toLowerCase(), known);
    if (found.length > 0) return found;
  }
  const names = [...resources, ...BUILT_IN_RESOURCES].flatMap((one) => [...namesOf(one), typeOf(one)]);
  throw new SpoorError("invalid", `unknown kind ${quoted(text)}`, {
    hint: didYouMean(text, names, "Write a kind as kubectl takes it, such as deploy or deployments.apps."),
  });
}

/** The known entry for an object's type, in any version, or else one with a guessed plural. */
export function resourceOf({ apiVersion, kind }: TypeMeta, resources: readonly Resource[] = []): Resource {
  const group = groupOf(apiVersion);
  const isIt = (resource: Resource): boolean => resource.kind === kind && resource.group === group;
  return resources.find(isIt) ?? BUILT_IN_RESOURCES.find(isIt) ?? guessResource(apiVersion, kind);
}

/** Tests types against a kind or a glob. Unlike `resolveKind`, it accepts a kind that nobody has seen yet. */
export function kindMatcher(text: string, resources: readonly Resource[] = []): Predicate<TypeMeta> {
  const matches = globMatcher(text.trim().toLowerCase());
  return (type) => {
    const resource = resourceOf(type, resources);
    // An entry that `import` guessed has no short names, so the built-in one counts too.
    return [resource, resourceOf(type)].some(
      (one) => spellingsOf(one, namesOf(one)).some(matches) || one.categories.includes(text.toLowerCase()),
    );
  };
}

function lookUp(text: string, resources: readonly Resource[]): Resource[] {
  const tests: Predicate<Resource>[] = [
    (one) => spellingsOf(one, [one.plural, one.singular, one.kind.toLowerCase()]).includes(text),
    (one) => spellingsOf(one, one.shortNames).includes(text),
    (one) => one.categories.includes(text),
    // kubectl also takes the start of a group: `ingresses.networking`.
    (one) => text.includes(".") && spellingsOf(one, namesOf(one)).some((name) => name.startsWith(`${text}.`)),
  ];
  const found = tests.map((test) => resources.filter(test)).find((some) => some.length > 0) ?? [];
  return found
    .filter((one, index) => found.findIndex((other) => typeOf(other) === typeOf(one)) === index)
    .sort((a, b) => rankOf(a) - rankOf(b));
}

function rankOf(resource: Resource): number {
  const index = BUILT_IN_RESOURCES.findIndex((one) => typeOf(one) === typeOf(resource));
  return index < 0 ? BUILT_IN_RESOURCES.length : index;
}

function namesOf({ plural, singular, kind, shortNames }: Resource): string[] {
  return [plural, singular || kind.toLowerCase(), kind.toLowerCase(), ...shortNames];
}

function spellingsOf({ group, version }: Resource, names: string[]): string[] {
  const suffixes = ["", `.${group}`, `.${version}.${group}`, ...(group ? [] : [`.${version}`])];
  return names.filter(Boolean).flatMap((name) => suffixes.map((suffix) => name + suffix));
}
