#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ovate {

/// Absolute, with no trailing slash, and with links resolved as far as the path exists.
std::string canonical_path(const std::string& path);
std::string parent_of(std::string_view path);

/// The names in a folder, sorted. None if it is missing.
std::vector<std::string> list_folder(const std::string& path);
/// Makes a folder and those above it, even while others remove empty ones.
void make_folders(const std::string& path);
/// Makes the names in a folder durable.
void sync_folder(const std::string& path);
/// Makes a folder, and those above it, that will still be there after a power cut.
void make_durable_folder(const std::string& path);
/// Removes a file, or a folder with all that is in it. What is gone already is no error.
void remove_tree(const std::string& path);

}  // namespace ovate
