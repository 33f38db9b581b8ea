import { AssetHashType, DockerImage } from "aws-cdk-lib";
import { Code } from "aws-cdk-lib/aws-lambda";
import { bundleHandler, type HandlerName, HANDLERS } from "../bundle.ts";

export function bundledCode(handler: HandlerName, config: string): Code {
  function tryBundle(folder: string): boolean {
    bundleHandler(handler, config, folder);
    return true;
  }
  return Code.fromAsset(HANDLERS, {
    assetHashType: AssetHashType.OUTPUT,
    // The image is required and never used. CDK bundles once for equal options, so these name what differs.
    bundling: { local: { tryBundle }, image: DockerImage.fromRegistry("unused"), command: [handler, config] },
  });
}
