import { Duration, Stack } from "aws-cdk-lib";
import {
  ComparisonOperator,
  type CreateAlarmOptions,
  type Metric,
  TreatMissingData,
} from "aws-cdk-lib/aws-cloudwatch";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import { FilterPattern } from "aws-cdk-lib/aws-logs";
import type { ITopic } from "aws-cdk-lib/aws-sns";
import type { SpoorFunction } from "./function.ts";

const period = Duration.minutes(5);

/** docs/operations.md says what to do about each. */
export function addAlarms(topic: ITopic, processor: SpoorFunction, others: SpoorFunction[]): void {
  function alarm(
    scope: SpoorFunction,
    id: string,
    metric: Metric,
    options: Partial<CreateAlarmOptions>,
  ): void {
    const defaults = { threshold: 1, evaluationPeriods: 1, treatMissingData: TreatMissingData.NOT_BREACHING };
    metric.createAlarm(scope, id, { ...defaults, ...options }).addAlarmAction(new SnsAction(topic));
  }

  for (const one of [processor, ...others]) {
    alarm(one, "Errors", one.lambda.metricErrors({ period }), {
      alarmDescription: `Spoor's ${one.node.id} function fails. Its log says why.`,
      // The processor's batch comes again, so only a lasting failure matters.
      evaluationPeriods: one === processor ? 3 : 1,
    });
  }
  // The minimum, since each window gathers a backlog that is no delay.
  alarm(processor, "Lagging", processor.lambda.metric("OffsetLag", { period, statistic: "Minimum" }), {
    alarmDescription: "The archive is falling behind Kafka.",
    threshold: 10_000,
    evaluationPeriods: 3,
  });
  // Even an idle collector reports every five minutes.
  alarm(processor, "Silent", processor.lambda.metricInvocations({ period }), {
    alarmDescription: "Nothing arrives from Kafka.",
    comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
    evaluationPeriods: 4,
    treatMissingData: TreatMissingData.BREACHING,
  });
  const deadLetters = processor.logs.addMetricFilter("DeadLetters", {
    filterPattern: FilterPattern.any(
      FilterPattern.stringValue("$.msg", "=", "dead letter"),
      FilterPattern.stringValue("$.msg", "=", "the archive is damaged*"),
    ),
    metricNamespace: Stack.of(processor).stackName,
    metricName: "DeadLetters",
  });
  alarm(processor, "DeadLetters", deadLetters.metric({ period, statistic: "Sum" }), {
    alarmDescription: "Records could not be processed, or are held because the archive is damaged.",
  });
}
