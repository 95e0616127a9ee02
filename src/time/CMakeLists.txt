ovate_module(time USES base)
