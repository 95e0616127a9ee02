ovate_module(task USES export spec)
