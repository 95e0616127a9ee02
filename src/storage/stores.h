#pragma once

#include <memory>
#include <string>

#include "storage/file_system.h"
#include "storage/uri.h"

namespace ovate {

/// The stores that file_system_for() chooses among.
std::shared_ptr<const FileSystem> local_file_system();
std::shared_ptr<const FileSystem> http_file_system(const StoreOptions& options);
std::shared_ptr<const FileSystem> webhdfs_file_system(const Uri& uri, const StoreOptions& options);
std::shared_ptr<const FileSystem> s3_file_system(const StoreOptions& options);
std::shared_ptr<const FileSystem> azure_file_system(const Uri& uri, const StoreOptions& options);
std::shared_ptr<const FileSystem> gcs_file_system(const StoreOptions& options);

inline constexpr std::initializer_list<const char*> kS3EndpointVariables = {"OVATE_S3_ENDPOINT", "AWS_ENDPOINT_URL_S3",
                                                                            "AWS_ENDPOINT_URL"};

/// The first of these variables that is set and not empty, or an empty string.
std::string from_environment(std::initializer_list<const char*> names);

}  // namespace ovate
