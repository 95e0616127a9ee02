ovate_module(aggregate USES expression)
