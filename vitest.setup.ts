import { seeded } from "@spoor/core/testing/objects";
import fc from "fast-check";

// This runs before every test file, so no property test can forget its seed.
fc.configureGlobal(seeded);
