ovate_module(timeline USES time)
