groups:
  - name: ensemblist
    rules:
      - alert: EnsemblistDown
        expr: up{job="ensemblist"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: EnsemblistNotReady
        expr: ensemblist_ready == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has no predictor to serve."

      - alert: EnsemblistLoadFailed
        expr: max by (predictor, version) (ensemblist_load_failed) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Version {{ $labels.version }} of {{ $labels.predictor }} does not load. /models says why."

      - alert: EnsemblistServerErrors
        expr: |
          sum(rate(ensemblist_requests_total{status=~"5.."}[5m]))
            / sum(rate(ensemblist_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail in the service."

      - alert: EnsemblistOverloaded
        expr: |
          sum(rate(ensemblist_requests_total{status="429"}[5m]))
            / sum(rate(ensemblist_requests_total[5m])) > 0.01
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests are refused as excess. Add replicas."

      - alert: EnsemblistInvalidRows
        expr: |
          sum by (predictor) (rate(ensemblist_requests_total{predictor!="", status="422"}[5m]))
            / sum by (predictor) (rate(ensemblist_requests_total[5m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to {{ $labels.predictor }} do not fit its schema."

      - alert: EnsemblistSlow
        expr: |
          histogram_quantile(0.99, sum by (predictor, le) (
            rate(ensemblist_request_duration_seconds_bucket{route=~"/predict/.*|.*/infer|/invocations"}[5m])
          )) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The slowest 1% of requests to {{ $labels.predictor }} take over {{ $value | humanizeDuration }}."

      - alert: EnsemblistDrift
        expr: max by (predictor, version) (ensemblist_drift_detected) == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Traffic to {{ $labels.predictor }} differs from training. /drift/{{ $labels.predictor }} says where."
