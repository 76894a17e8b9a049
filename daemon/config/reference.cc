#include "daemon/config/reference.h"

#include <fmt/format.h>

#include "daemon/base/json.h"
#include "daemon/config/reader.h"
#include "daemon/config/values.h"

namespace atomburn {
namespace {

Json OneOrMany(const Json& one) {
  return {{"anyOf", {one, {{"type", "array"}, {"minItems", 1}, {"items", one}}}}};
}

Json Object(const Json& properties) {
  return {{"type", "object"},
          {"properties", properties},
          {"patternProperties", {{"^x-", true}}},
          {"additionalProperties", false}};
}

Json Pattern(const char* pattern) { return {{"type", "string"}, {"pattern", pattern}}; }

Json MatrixSchema(const PluginInfo& plugin) {
  Json properties = Json::object();
  for (const KeyInfo& key : plugin.keys) {
    Json words = key.words;
    for (const std::string& word : key.words) {
      if (Json::accept(word)) words.push_back(Json::parse(word));  // YAML makes 32 a number.
    }
    Json forms = Json::array();
    if (!words.empty()) forms.push_back({{"enum", words}});
    if (key.kind != ATOMBURN_KEY_WORD) {
      forms.push_back({{"type", "integer"}, {"minimum", key.min}, {"maximum", key.max}});
    }
    if (key.kind == ATOMBURN_KEY_BYTES) forms.push_back(Pattern("^[0-9.]+ *([kKmMgG]i?)?[bB]$"));
    properties[key.name] = OneOrMany({{"anyOf", forms}});
    properties[key.name]["description"] = key.help;
  }
  return Object(properties);
}

Json TableSchema(const std::vector<OptionInfo>& table, const std::vector<PluginInfo>& plugins);

Json WorkloadSchema(const std::vector<PluginInfo>& plugins) {
  Json schema = TableSchema(WorkloadOptions(), plugins);
  for (const PluginInfo& plugin : plugins) {
    schema["allOf"].push_back({{"if", {{"properties", {{"plugin", {{"const", plugin.name}}}}}}},
                               {"then", {{"properties", {{"matrix", MatrixSchema(plugin)}}}}}});
  }
  return schema;
}

Json ShapeSchema(OptionInfo::Shape shape, const std::vector<PluginInfo>& plugins) {
  switch (shape) {
    case OptionInfo::kText:
      return {{"type", "string"}};
    case OptionInfo::kFlag:
      return {{"type", "boolean"}};
    case OptionInfo::kDuration:
      return Pattern("^([0-9.]+ *[a-zA-Z]+ *)+$");
    case OptionInfo::kShare:
      return Pattern("^[0-9.]+ *%$");
    case OptionInfo::kTexts:
      return OneOrMany({{"type", "string"}});
    case OptionInfo::kFault:
      return {{"enum", InjectableFaults()}};
    case OptionInfo::kInject:
      return TableSchema(InjectOptions(), plugins);
    case OptionInfo::kMatrix:
      return {{"type", "object"}};
    case OptionInfo::kWorkloads:
      return {{"type", "array"}, {"minItems", 1}, {"items", WorkloadSchema(plugins)}};
    case OptionInfo::kExpect:
      break;
  }
  Json counts;
  for (const std::string& key : ExpectKeys()) counts[key] = {{"type", "integer"}, {"minimum", 0}};
  return Object(counts);
}

Json TableSchema(const std::vector<OptionInfo>& table, const std::vector<PluginInfo>& plugins) {
  Json schema = Object(Json::object());
  for (const OptionInfo& option : table) {
    schema["properties"][option.name] = ShapeSchema(option.shape, plugins);
    schema["properties"][option.name]["description"] = option.help;
    if (option.fallback == nullptr) schema["required"].push_back(option.name);
  }
  return schema;
}

std::string MarkdownTable(const char* title, const std::vector<OptionInfo>& table) {
  std::string text =
      fmt::format("\n## {}\n\n| key | default | meaning |\n| --- | --- | --- |\n", title);
  for (const OptionInfo& option : table) {
    text += fmt::format("| `{}` | {} | {}{} |\n", option.name,
                        option.fallback != nullptr ? option.fallback : "required", option.help,
                        option.shape == OptionInfo::kFault
                            ? fmt::format(" One of {}.", Join(InjectableFaults(), ", "))
                            : "");
  }
  return text;
}

}  // namespace

std::string ValuesText(const KeyInfo& key) {
  Strings values = key.words;
  if (key.kind != ATOMBURN_KEY_WORD) values.push_back(fmt::format("{} to {}", key.min, key.max));
  return Join(values, ", ");
}

std::string JsonSchema(const std::vector<PluginInfo>& plugins) {
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "atomburn"}};
  schema.update(TableSchema(FileOptions(), plugins));
  return Dump(schema, 1) + "\n";
}

std::string MarkdownReference(const std::vector<PluginInfo>& plugins) {
  std::string text =
      "# Config reference\n\n`atomburn schema --markdown` writes this page. "
      "[Configuration](configuration.md) explains the format.\n";
  text += MarkdownTable("The file", FileOptions()) +
          MarkdownTable("A workload", WorkloadOptions()) +
          MarkdownTable("`inject`", InjectOptions());
  for (const PluginInfo& plugin : plugins) {
    text += fmt::format("\n## `matrix` of `{}`\n\n{}\n\n", plugin.name, plugin.help);
    text += "| key | values | default | meaning |\n| --- | --- | --- | --- |\n";
    for (const KeyInfo& key : plugin.keys) {
      const bool all = key.kind == ATOMBURN_KEY_WORD && key.defaults == key.words;
      text += fmt::format("| `{}` | {} | {} | {} |\n", key.name, ValuesText(key),
                          all ? "all of them" : Join(key.defaults, ", "), key.help);
    }
  }
  return text;
}

}  // namespace atomburn
