# For `promtool test rules`. Every rule must fire in the first case, and none in the second.
rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="ensemblist"}', values: 0+0x40 }
      - { series: ensemblist_ready, values: 0+0x40 }
      - { series: 'ensemblist_load_failed{predictor="a", version="2"}', values: 1+0x40 }
      - { series: 'ensemblist_drift_detected{predictor="a", version="1"}', values: 1+0x40 }
      - { series: 'ensemblist_requests_total{predictor="a", status="200"}', values: 0+100x40 }
      - { series: 'ensemblist_requests_total{predictor="a", status="422"}', values: 0+10x40 }
      - { series: 'ensemblist_requests_total{predictor="", status="429"}', values: 0+10x40 }
      - { series: 'ensemblist_requests_total{predictor="a", status="500"}', values: 0+10x40 }
      - { series: 'ensemblist_request_duration_seconds_bucket{route="/predict/{name}", le="0.25"}', values: 0+90x40 }
      - { series: 'ensemblist_request_duration_seconds_bucket{route="/predict/{name}", le="1.0"}', values: 0+100x40 }
      - { series: 'ensemblist_request_duration_seconds_bucket{route="/predict/{name}", le="+Inf"}', values: 0+100x40 }
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 35m
        exp_samples: [{ value: 8 }]
  - interval: 1m
    input_series:
      - { series: 'up{job="ensemblist"}', values: 1+0x40 }
      - { series: ensemblist_ready, values: 1+0x40 }
      - { series: 'ensemblist_drift_detected{predictor="a", version="1"}', values: 0+0x20 1+0x20 }
      - { series: 'ensemblist_requests_total{predictor="a", status="200"}', values: 0+1000x40 }
      - { series: 'ensemblist_requests_total{predictor="a", status="422"}', values: 0+1x40 }
      - { series: 'ensemblist_requests_total{predictor="a", status="500"}', values: 0+1x40 }
      - { series: 'ensemblist_request_duration_seconds_bucket{route="/predict/{name}", le="0.25"}', values: 0+100x40 }
      - { series: 'ensemblist_request_duration_seconds_bucket{route="/predict/{name}", le="+Inf"}', values: 0+100x40 }
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 35m
        exp_samples: []
