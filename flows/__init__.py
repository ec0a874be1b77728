"""The night, as Prefect runs it.

`nightly` is the flow. It reads the inbox (`ingest`), runs a subflow for each circuit and study
(`asset`), and then judges, alerts, reports and notifies (`publish`). `guard` stands around every
run. `launch` starts one for `corrocast run`, and `up` and `schedule` start one each night.
"""
