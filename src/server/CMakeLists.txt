ovate_module(server USES task LIBRARIES httplib::httplib spdlog::spdlog)
