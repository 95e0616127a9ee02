#include "storage/remote/xml.h"

#include <array>
#include <charconv>

#include "base/error.h"

namespace ovate {
namespace {

/// Stores write characters beyond ASCII as they are.
char decode_entity(std::string_view entity) {
  constexpr std::array<std::pair<std::string_view, char>, 5> kNamed{
      {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}}};
  for (const auto& [name, letter] : kNamed) {
    if (entity == name) return letter;
  }
  const bool is_hex = entity.starts_with("#x");
  signed char letter = '?';
  if (entity.starts_with('#'))
    std::from_chars(entity.begin() + (is_hex ? 2 : 1), entity.end(), letter, is_hex ? 16 : 10);
  return static_cast<char>(letter);
}

}  // namespace

std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view name) {
  const std::string opening = text("<{}>", name);
  const std::string closing = text("</{}>", name);
  std::vector<std::string_view> elements;
  for (std::size_t start = xml.find(opening); start != std::string_view::npos; start = xml.find(opening)) {
    xml.remove_prefix(start + opening.size());
    elements.push_back(xml.substr(0, xml.find(closing)));
    xml.remove_prefix(elements.back().size());
  }
  return elements;
}

std::string xml_text(std::string_view xml, std::string_view name) {
  const std::vector<std::string_view> elements = xml_elements(xml, name);
  std::string decoded;
  for (std::string_view rest = elements.empty() ? "" : elements[0]; !rest.empty();) {
    const std::size_t end = rest[0] == '&' ? rest.substr(0, 10).find(';') : std::string_view::npos;
    decoded += end == std::string_view::npos ? rest[0] : decode_entity(rest.substr(1, end - 1));
    rest.remove_prefix(end == std::string_view::npos ? 1 : end + 1);
  }
  return decoded;
}

std::string without_xml_comments(std::string_view xml) {
  constexpr std::string_view kClosing = "-->";
  std::string kept;
  for (std::size_t start = xml.find("<!--"); start != std::string_view::npos; start = xml.find("<!--")) {
    kept += xml.substr(0, start);
    const std::size_t end = xml.find(kClosing, start);
    xml.remove_prefix(end == std::string_view::npos ? xml.size() : end + kClosing.size());
  }
  return kept += xml;
}

}  // namespace ovate
