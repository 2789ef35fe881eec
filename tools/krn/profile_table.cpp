// A timeline can be far larger than memory would hold as JSON values, so it is read a line, and so a span, at a time.

#include "profile_table.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <fstream>
#include <map>
#include <optional>

namespace krn::tool {
namespace {

struct Span {
  std::string category, name;
  double microseconds = 0;
};

/// Nothing for the array's brackets and for the names of tracks.
std::optional<Span> parseSpan(llvm::StringRef line) {
  llvm::Expected<llvm::json::Value> value = llvm::json::parse(line.rtrim(','));
  if (!value) {
    llvm::consumeError(value.takeError());
    return std::nullopt;
  }
  llvm::json::Path::Root root;
  llvm::json::ObjectMapper event(*value, root);
  Span span;
  if (event && event.map("cat", span.category) && event.map("name", span.name) && event.map("dur", span.microseconds))
    return span;
  return std::nullopt;
}

struct Row {
  std::string name;
  uint64_t count = 0;
  double running = 0, compiling = 0; ///< In milliseconds.

  double total() const { return running + compiling; }
};

/// Whatever is not a kernel has its name in brackets.
std::vector<Row> readRows(const std::string &path) {
  std::map<std::string, Row> rows;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::optional<Span> span = parseSpan(line);
    if (!span)
      continue;
    const auto &[category, name, microseconds] = *span;
    Row &row = rows[category == "launch" || category == "compile" ? name : "(" + name + ")"];
    (category == "compile" || category == "build" ? row.compiling : row.running) += microseconds / 1000;
    row.count += category != "compile";
  }
  std::vector<Row> sorted;
  for (const auto &[name, row] : rows)
    sorted.emplace_back(row).name = name;
  std::ranges::stable_sort(sorted, std::greater(), &Row::total);
  return sorted;
}

} // namespace

std::string profileTable(const std::string &path, std::chrono::duration<double, std::milli> elapsed) {
  const std::vector<Row> rows = readRows(path);
  if (rows.empty())
    return "krn: the program built and launched nothing on krn\n";
  double total = 0;
  for (const Row &row : rows)
    total += row.total();
  std::string table = " share     count   running ms  compiling ms  kernel\n";
  for (const Row &row : rows)
    table += llvm::formatv("{0,6:P1} {1,9} {2,12:F3} {3,13:F3}  {4}\n", total > 0 ? row.total() / total : 0, row.count,
                           row.running, row.compiling, row.name);
  return table + llvm::formatv("These took {0:F1} ms, and the program {1:F1} ms.\n", total, elapsed.count()).str();
}

} // namespace krn::tool
