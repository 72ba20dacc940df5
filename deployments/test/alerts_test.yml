# Each test has an instance "bad" that must fire its alert, and an instance "good" that comes close and must not.
rule_files: [../prometheus/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="hmmd", instance="bad"}', values: 1 0 0 0 0}
      - {series: 'up{job="hmmd", instance="good"}', values: 1 1 1 0 0}
    alert_rule_test:
      - alertname: HmmdDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job: hmmd, instance: bad, severity: critical}
            exp_annotations: &down {summary: Prometheus cannot scrape hmmd.}
      - alertname: HmmdDown # the targets have gone
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: hmmd, severity: critical}
            exp_annotations: *down

  - interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="hmmd", instance="bad"}', values: 1x5 2x5 3x5 4x5}
      - {series: 'process_start_time_seconds{job="hmmd", instance="good"}', values: 1x5 2x5 3x11}
    alert_rule_test:
      - alertname: HmmdRestarting
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: hmmd, instance: bad, severity: critical}
            exp_annotations: {summary: hmmd has restarted three times in half an hour.}

  - interval: 1m
    input_series:
      - {series: 'hmmd_storage_errors_total{job="hmmd", instance="bad"}', values: 0x15 1x5}
      - {series: 'hmmd_storage_errors_total{job="hmmd", instance="good"}', values: 0x5 1x15}
    alert_rule_test:
      - alertname: HmmdStorageFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: hmmd, instance: bad, severity: critical}
            exp_annotations: {summary: hmmd cannot write to its data folder.}

  - interval: 1m
    input_series:
      - {series: 'hmmd_http_requests_total{job="hmmd", instance="bad", route="POST /fit", code="507"}', values: 0+1x20}
      - {series: 'hmmd_http_requests_total{job="hmmd", instance="good", route="POST /fit", code="500"}', values: 0x17 9x3}
      - {series: 'hmmd_http_requests_total{job="hmmd", instance="good", route="POST /fit", code="422"}', values: 0+1x20}
      - {series: 'hmmd_http_requests_total{job="hmmd", instance="good", route="GET /readyz", code="503"}', values: 0+1x20}
      - {series: 'hmmd_http_requests_total{job="hmmd", instance="bad", route="POST /fit", code="429"}', values: 0+1x20}
      - {series: 'hmmd_http_requests_total{job="hmmd", instance="good", route="POST /fit", code="429"}', values: 0x17 9x3}
      - {series: 'hmmd_http_requests_total{job="hmmd", instance="bad", route="POST /models", code="409"}', values: 0+1x20}
      - {series: 'hmmd_http_requests_total{job="hmmd", instance="good", route="POST /fit", code="409"}', values: 0x17 9x3}
    alert_rule_test:
      - alertname: HmmdServerErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations: {summary: hmmd keeps answering with server errors.}
      - alertname: HmmdOverloaded
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: hmmd keeps refusing requests for lack of room.}
      - alertname: HmmdModelsFull
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: hmmd keeps refusing new models.}

  - interval: 1m
    input_series:
      - {series: 'hmmd_queue_depth{job="hmmd", instance="bad"}', values: 1x35}
      - {series: 'hmmd_queue_depth{job="hmmd", instance="good"}', values: 50x15 0 50x20}
    alert_rule_test:
      - alertname: HmmdQueueNotEmptying
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: hmmd, instance: bad, severity: warning}
            exp_annotations: {summary: Jobs have been waiting to start for half an hour.}

  - interval: 1m
    input_series:
      - {series: 'hmmd_jobs_total{job="hmmd", instance="bad", status="failed"}', values: 0+1x25}
      - {series: 'hmmd_jobs_total{job="hmmd", instance="bad", status="succeeded"}', values: 0+2x25}
      - {series: 'hmmd_jobs_total{job="hmmd", instance="good", status="failed"}', values: 0+1x25}
      - {series: 'hmmd_jobs_total{job="hmmd", instance="good", status="succeeded"}', values: 0+4x25}
    alert_rule_test:
      - alertname: HmmdFitsFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: More than a quarter of the fits fail.}
