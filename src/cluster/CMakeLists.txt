ovate_module(cluster USES storage timeline)
