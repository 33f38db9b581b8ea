import { CHANGE_SCHEMA } from "@spoor/archive/change-table";
import { storedName } from "@spoor/archive/parquet/schema";
import { encodeSegment } from "@spoor/archive/store/key-segment";
import { Aws } from "aws-cdk-lib";
import { CfnDatabase, CfnTable } from "aws-cdk-lib/aws-glue";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { Construct } from "constructs";
import type { StackSettings } from "./settings.ts";

const TYPES: Record<string, string> = { integer: "bigint", time: "timestamp", flag: "boolean" };

/** Athena works out the partitions from the query, so nothing has to register them. */
export function addGlueTable(
  scope: Construct,
  bucket: IBucket,
  { name, athenaClusters }: StackSettings,
): void {
  const catalogId = Aws.ACCOUNT_ID;
  const databaseInput = { name: name.toLowerCase().replaceAll("-", "_") };
  const database = new CfnDatabase(scope, "Database", { catalogId, databaseInput });
  const location = bucket.s3UrlForObject("changes");
  new CfnTable(scope, "Changes", {
    catalogId,
    databaseName: database.ref,
    tableInput: {
      name: "changes",
      tableType: "EXTERNAL_TABLE",
      partitionKeys: ["cluster", "day"].map((key) => ({ name: key, type: "string" })),
      parameters: {
        classification: "parquet",
        "projection.enabled": "true",
        "projection.cluster.type": athenaClusters ? "enum" : "injected",
        "projection.cluster.values": athenaClusters?.map(encodeSegment).join(),
        "projection.day.type": "date",
        "projection.day.format": "yyyy-MM-dd",
        "projection.day.range": "2015-01-01,NOW",
        "storage.location.template": `${location}/cluster=\${cluster}/day=\${day}`,
      },
      storageDescriptor: {
        location,
        columns: Object.entries(CHANGE_SCHEMA).map(([column, type]) => ({
          name: storedName(column),
          type: TYPES[type.replace("?", "")] ?? "string",
        })),
        inputFormat: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
        outputFormat: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
        serdeInfo: { serializationLibrary: "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe" },
      },
    },
  });
}
