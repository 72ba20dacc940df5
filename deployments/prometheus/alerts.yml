# docs/running.md says what to do about each.
groups:
  - name: hmmd
    rules:
      - alert: HmmdDown
        expr: up{job="hmmd"} == 0 or absent(up{job="hmmd"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: Prometheus cannot scrape hmmd.}

      - alert: HmmdRestarting
        expr: changes(process_start_time_seconds{job="hmmd"}[30m]) >= 3
        labels: {severity: critical}
        annotations: {summary: hmmd has restarted three times in half an hour.}

      - alert: HmmdStorageFailing
        expr: increase(hmmd_storage_errors_total{job="hmmd"}[10m]) > 0
        labels: {severity: critical}
        annotations: {summary: hmmd cannot write to its data folder.}

      # These three are not shares of all requests, which probes and scrapes would dilute.
      - alert: HmmdServerErrors
        expr: sum by (instance) (rate(hmmd_http_requests_total{job="hmmd", code=~"5..", route!="GET /readyz"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: hmmd keeps answering with server errors.}

      - alert: HmmdOverloaded
        expr: sum by (instance) (rate(hmmd_http_requests_total{job="hmmd", code="429"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: hmmd keeps refusing requests for lack of room.}

      - alert: HmmdModelsFull
        expr: sum by (instance) (rate(hmmd_http_requests_total{job="hmmd", code="409", route=~"POST /(fit|models)"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: hmmd keeps refusing new models.}

      - alert: HmmdQueueNotEmptying
        expr: hmmd_queue_depth{job="hmmd"} > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: Jobs have been waiting to start for half an hour.}

      - alert: HmmdFitsFailing
        expr: |
          sum by (instance) (rate(hmmd_jobs_total{job="hmmd", status="failed"}[15m]))
            / sum by (instance) (rate(hmmd_jobs_total{job="hmmd"}[15m])) > 0.25
        for: 20m # longer than the window, so that one failure cannot fire it
        labels: {severity: warning}
        annotations: {summary: More than a quarter of the fits fail.}
