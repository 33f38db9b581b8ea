declare module "kafkajs-snappy" {
  export default function codec(): { decompress(packed: Buffer): Promise<Buffer> };
}

declare module "lz4js" {
  const lz4: { decompress(packed: Uint8Array): Uint8Array };
  export default lz4;
}
