#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Enough XML for the replies of object stores and for Hadoop's settings, where no element holds one of its own name.

namespace ovate {

/// What is inside each element of that name, at any depth.
std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view name);
/// The text of the first one, with its entities decoded; empty if there is none.
std::string xml_text(std::string_view xml, std::string_view name);
/// For a file that people edit, since the other two would find elements inside comments.
std::string without_xml_comments(std::string_view xml);

}  // namespace ovate
