ovate_module(spec USES catalog ingest query)
