ovate_module(catalog USES cluster timeline LIBRARIES system::sqlite3)
