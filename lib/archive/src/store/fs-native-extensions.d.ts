// Pinned to 1.5.0, which has no types. 1.6.0 has, but crashes Node 20 when it is loaded.
declare module "fs-native-extensions" {
  export function tryLock(fd: number): boolean;
}
