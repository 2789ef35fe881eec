// Directives. The reader feeds the expander from a stack of files, and obeys each directive as it meets it.
#include "frontend/lex/preprocessor.h"

#include "frontend/lex/condition.h"
#include "frontend/lex/encoding.h"
#include "frontend/lex/headers.h"
#include "frontend/lex/literals.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <deque>
#include <utility>

namespace krn::frontend {
namespace {

constexpr size_t maxIncludeDepth = 200, maxInclusions = 100'000;

/// -D, -U and -include as the directives that they stand for.
Text commandLineText(const Options &options) {
  std::string text;
  for (const Options::Macro &macro : options.macros) {
    std::string definition = macro.text;
    std::ranges::replace_if(
        definition, [](char character) { return character == '\n' || character == '\r' || !character; }, ' ');
    if (size_t equals = definition.find('='); equals != std::string::npos)
      definition[equals] = ' ';
    else if (!macro.isUndefine)
      definition += " 1";
    text.append(macro.isUndefine ? "#undef " : "#define ").append(definition).append("\n");
  }
  for (const std::string &path : options.forcedIncludes)
    text.append("#include \"").append(path).append("\"\n");
  return {std::move(text), {}};
}

} // namespace

class Preprocessor::Reader final : TokenSource {
public:
  Reader(const Source &source, const Options &options, SourceMap &sourceMap, FeatureTest hasFeature,
         std::vector<Dependency> *dependencies)
      : sourceMap_(sourceMap), hasFeature_(hasFeature), headers_(options, sourceMap, dependencies),
        macros_(options, sourceMap), expander_(*this, macros_, sourceMap), pragmaOperator_(sourceMap.intern("_Pragma")),
        main_(headers_.fromBytes(source.name, source.text, {})),
        commandLine_{"<command line>", &sourceMap.keep(commandLineText(options))} {
    open(main_, std::string_view(main_.path).substr(main_.path.rfind('/') + 1), {});
    open(commandLine_, commandLine_.path, {});
  }

  Token next() {
    Token token = expander_.next();
    for (; token.is(TokenKind::Other) || token.identifier == pragmaOperator_; token = expander_.next()) {
      if (token.is(TokenKind::Other))
        reportStray(token);
      else
        readPragmaOperator(token);
    }
    return token;
  }

  bool isDefined(std::string_view name) { return macros_.find(sourceMap_.intern(name)) != nullptr; }

private:
  struct Conditional {
    SourceLocation location;
    bool wasTaken = false, hasElse = false;
  };
  struct OpenFile {
    const Header *header;
    Lexer lexer;
    std::vector<Conditional> conditionals;
  };

  Lexer &lexer() { return files_.back().lexer; }

  void open(const Header &header, std::string_view shortName, SourceLocation includedAt) {
    bytesRead_ += header.text->characters.size();
    if (files_.size() > maxIncludeDepth)
      return sourceMap_.fatal(includedAt, "#include is nested more than " + std::to_string(maxIncludeDepth) + " deep");
    if (!files_.empty() && (++inclusions_ > maxInclusions || bytesRead_ > Headers::maxBytes))
      return sourceMap_.fatal(includedAt, "the program includes more than " + std::to_string(maxInclusions) +
                                              " files or " + std::to_string(Headers::maxBytes >> 20) + " MiB");
    SourceLocation start = sourceMap_.addFile(header.path, shortName, *header.text, includedAt);
    files_.push_back({&header, Lexer(header.text->characters, start, sourceMap_), {}});
  }

  /// An ordinary token is made in the caller's own variable: copying one that was just written stalls the processor.
  Token nextToken() override {
    if (isInDirective_)
      return lexer().nextOnLine();
    if (!pragmaTokens_.empty())
      return takePragmaToken();
    Token token = lexer().next();
    if (opensDirective(token) || token.is(TokenKind::End)) [[unlikely]]
      token = readOnFrom(token);
    return token;
  }

  static bool opensDirective(const Token &token) { return token.is(TokenKind::Hash) && token.startsLine; }

  /// The first token that is neither in a directive nor the end of an included file.
  Token readOnFrom(Token token) {
    for (; !sourceMap_.hasStopped(); token = lexer().next()) {
      if (opensDirective(token))
        readDirective();
      else if (!token.is(TokenKind::End) || !closeFile())
        return token;
      if (!pragmaTokens_.empty())
        return takePragmaToken();
    }
    return {};
  }

  Token takePragmaToken() {
    Token token = pragmaTokens_.front();
    pragmaTokens_.pop_front();
    return token;
  }

  /// False for the main file, which stays.
  bool closeFile() {
    if (std::vector<Conditional> &open = files_.back().conditionals; !open.empty())
      sourceMap_.fatal(open.back().location, "this conditional has no #endif");
    if (files_.size() == 1)
      return false;
    files_.pop_back();
    return true;
  }

  /// A pasted snippet has a strange space between every two words, and each would cost the parser an error too.
  void reportStray(const Token &token) {
    bool isSpace = token.text == "\u00A0";
    if (!isSpace)
      sourceMap_.fatal(token.location, describeStray(token.text));
    else if (unsigned line = sourceMap_.position(token.location).line; std::exchange(lastStrayLine_, line) != line)
      sourceMap_.error(token.location, describeStray(token.text));
  }

  void readDirective() {
    isInDirective_ = true;
    Token name = lexer().nextOnLine();
    std::string_view word = name.text;
    if (word == "define" || word == "undef")
      readDefinition(word == "define");
    else if (word == "if" || word == "ifdef" || word == "ifndef" || continuesConditional(word) || word == "endif")
      readConditional(name);
    else if (word == "include")
      readInclude();
    else if (word == "line" || name.is(TokenKind::Number))
      readLine(name);
    else if (word == "pragma")
      std::ranges::copy(readPragma(lexer(), name.location), std::back_inserter(pragmaTokens_));
    else if (word == "error")
      sourceMap_.error(name.location, "#error " + lexer().restOfLine());
    else if (word == "warning")
      sourceMap_.warning(name.location, "#warning " + lexer().restOfLine());
    else if (!name.is(TokenKind::End))
      refuse(name, "unknown directive '#" + std::string(word) + "'");
    isInDirective_ = false;
  }

  void skipLine() {
    while (!expander_.nextUnexpanded().is(TokenKind::End)) {
    }
  }

  void refuse(const Token &token, const std::string &message) {
    sourceMap_.error(token.location, token.is(TokenKind::Other) ? describeStray(token.text) : message);
    skipLine();
  }

  void endLine() {
    if (Token extra = expander_.nextUnexpanded(); !extra.is(TokenKind::End)) {
      sourceMap_.warning(extra.location, "extra tokens at the end of the directive");
      skipLine();
    }
  }

  std::optional<Token> readMacroName() {
    Token name = lexer().nextOnLine();
    if (name.identifier && name.text != "defined")
      return name;
    refuse(name, name.identifier ? "'defined' cannot be the name of a macro" : "expected the name of a macro");
    return std::nullopt;
  }

  void readDefinition(bool isDefine) {
    std::optional<Token> name = readMacroName();
    if (name && isDefine) {
      macros_.define(*name, lexer());
      skipLine();
    } else if (name) {
      macros_.set(name->identifier, nullptr);
      endLine();
    }
  }

  // Conditionals.

  static bool continuesConditional(std::string_view word) {
    return word == "else" || word == "elif" || word == "elifdef" || word == "elifndef";
  }

  bool readCondition(std::string_view directive) {
    if (directive == "else") {
      endLine();
      return true;
    }
    if (directive.ends_with("def")) {
      std::optional<Token> name = readMacroName();
      endLine();
      return name && (macros_.find(name->identifier) == nullptr) == directive.ends_with("ndef");
    }
    bool isTrue = evaluateCondition(expander_, macros_, sourceMap_, [&](std::string_view query) {
      if (query != "__has_include")
        return hasFeature_(query, expander_.nextUnexpanded().text);
      std::optional<Token> name = readHeaderName(expander_.next());
      return name && headers_.find(name->text, *files_.back().header, name->location);
    });
    skipLine();
    return isTrue;
  }

  /// Obeys this directive and those of the same conditional after it, until one leads to lines that are wanted.
  void readConditional(Token directive) {
    std::vector<Conditional> &open = files_.back().conditionals;
    if (directive.text.starts_with("if"))
      open.push_back({directive.location});
    else if (open.empty())
      return refuse(directive, "#" + std::string(directive.text) + " without #if");
    for (; !directive.is(TokenKind::End); directive = skipGroup()) {
      if (directive.text == "endif") {
        open.pop_back();
        return endLine();
      }
      Conditional &conditional = open.back();
      if (conditional.hasElse)
        sourceMap_.error(directive.location, "#" + std::string(directive.text) + " after #else");
      conditional.hasElse |= directive.text == "else";
      if (!conditional.wasTaken && readCondition(directive.text)) {
        conditional.wasTaken = true;
        return;
      }
    }
  }

  /// The name of the directive that ends the group, or End.
  Token skipGroup() {
    for (unsigned depth = 0;;) {
      lexer().skipToDirective();
      if (lexer().next().is(TokenKind::End))
        return {};
      Token name = lexer().nextOnLine();
      if (name.text == "if" || name.text == "ifdef" || name.text == "ifndef")
        ++depth;
      else if (depth == 0 && (name.text == "endif" || continuesConditional(name.text)))
        return name;
      else if (name.text == "endif")
        --depth;
    }
  }

  // Files and lines.

  /// A String token for the name that starts with `first`, in quotes or angle brackets.
  std::optional<Token> readHeaderName(Token first) {
    if (first.is(TokenKind::Less)) {
      std::vector<Token> parts{first};
      while (!parts.back().is(TokenKind::Greater) && !parts.back().is(TokenKind::End))
        parts.push_back(expander_.next());
      if (parts.back().is(TokenKind::Greater))
        first = {.kind = TokenKind::String, .location = first.location, .text = sourceMap_.keep(join(parts))};
    }
    if (first.is(TokenKind::String) && first.text.size() > 2)
      return first;
    sourceMap_.fatal(first.location, first.is(TokenKind::Other) ? describeStray(first.text)
                                                                : "expected a file's name, as \"name\" or <name>");
    return std::nullopt;
  }

  void readInclude() {
    Token first = lexer().nextHeaderName();
    SourceLocation location = first.location;
    if (first.identifier) {
      expander_.inject({first});
      first = expander_.next();
    }
    std::optional<Token> name = readHeaderName(first);
    if (!name)
      return;
    endLine();
    const Header *header = headers_.find(name->text, *files_.back().header, location);
    std::string_view shortName = name->text.substr(1, name->text.size() - 2);
    if (shortName.starts_with('/'))
      shortName.remove_prefix(shortName.rfind('/') + 1);
    if (!header)
      sourceMap_.fatal(location, "cannot find the file " + std::string(name->text));
    else if (!headers_.isMarkedOnce(*header))
      open(*header, shortName, location);
  }

  /// line: '#' 'line' number [string] | '#' number [string flag*]
  void readLine(const Token &directive) {
    Token number = directive.identifier ? expander_.next() : directive;
    unsigned line = 0;
    if (!number.is(TokenKind::Number) || llvm::StringRef(number.text).getAsInteger(10, line) || line > INT32_MAX)
      return refuse(number, "expected a line number");
    Token file = expander_.next();
    if (!file.is(TokenKind::String) && !file.is(TokenKind::End))
      return refuse(file, "expected a file's name in quotes");
    std::optional<std::string> name = file.is(TokenKind::String) ? decodeString(file, sourceMap_) : std::nullopt;
    skipLine();
    sourceMap_.renumber(lexer().location(), line, name ? sourceMap_.intern(*name) : nullptr);
  }

  // Pragmas.

  bool obeyPragma(std::span<const Token> words, SourceLocation location) {
    std::string_view word = words.empty() ? "" : words[0].text;
    if (word == "once") {
      headers_.markOnce(*files_.back().header);
    } else if (word == "message") {
      sourceMap_.warning(location, "#pragma " + join(words));
    } else if (word == "push_macro" || word == "pop_macro") {
      if (words.size() != 4 || !words[2].is(TokenKind::String) || words[2].text.size() == 2) {
        sourceMap_.error(location, "expected " + std::string(word) + "(\"NAME\")");
        return true;
      }
      const Identifier *name = sourceMap_.intern(words[2].text.substr(1, words[2].text.size() - 2));
      std::vector<Macro *> &saved = savedMacros_[name->index];
      if (word == "push_macro") {
        saved.push_back(macros_.find(name));
      } else if (!saved.empty()) {
        macros_.set(name, saved.back());
        saved.pop_back();
      }
    } else {
      return words.empty();
    }
    return true;
  }

  /// What the parser should see of the pragma that makes up the rest of the lexer's line.
  std::vector<Token> readPragma(Lexer &line, SourceLocation location) {
    std::vector<Token> tokens{{.kind = TokenKind::Pragma, .location = location}};
    for (Token token = line.nextOnLine(); !token.is(TokenKind::End); token = line.nextOnLine())
      if (!token.is(TokenKind::Other)) // Another compiler's pragma may hold anything.
        tokens.push_back(token);
    if (obeyPragma(std::span(tokens).subspan(1), location))
      return {};
    bool isStandard = tokens[1].text == "OPENCL" || tokens[1].text == "STDC";
    tokens.push_back({.kind = TokenKind::PragmaEnd});
    for (Token &token : tokens) {
      token.isPainted = isStandard;
      token.startsLine = false;
      if (token.location == SourceLocation{})
        token.location = location;
    }
    return tokens;
  }

  /// '_Pragma' '(' string ')'
  void readPragmaOperator(const Token &keyword) {
    Token string = expander_.next().is(TokenKind::LeftParen) ? expander_.next() : Token{};
    if (!string.is(TokenKind::String) || !expander_.next().is(TokenKind::RightParen))
      return sourceMap_.fatal(keyword.location, "_Pragma takes a string in parentheses");
    std::string text;
    for (size_t at = 1; at + 1 < string.text.size(); ++at) {
      at += string.text[at] == '\\' && (string.text[at + 1] == '\\' || string.text[at + 1] == '"');
      text += string.text[at];
    }
    Lexer line(sourceMap_.keep(text), {}, sourceMap_);
    expander_.inject(readPragma(line, keyword.location));
  }

  SourceMap &sourceMap_;
  FeatureTest hasFeature_;
  Headers headers_;
  MacroTable macros_;
  Expander expander_;
  const Identifier *pragmaOperator_;
  Header main_, commandLine_;
  std::vector<OpenFile> files_;
  std::deque<Token> pragmaTokens_;                       ///< Of the last #pragma, still to be handed over.
  std::map<unsigned, std::vector<Macro *>> savedMacros_; ///< By push_macro, under the index of the name.
  size_t inclusions_ = 0, bytesRead_ = 0;
  unsigned lastStrayLine_ = 0;
  bool isInDirective_ = false; ///< Then the expander's input ends with the line.
};

Preprocessor::Preprocessor(const Source &source, const Options &options, SourceMap &sourceMap, FeatureTest hasFeature,
                           std::vector<Dependency> *dependencies)
    : reader_(std::make_unique<Reader>(source, options, sourceMap, hasFeature, dependencies)) {}

Preprocessor::~Preprocessor() = default;

Token Preprocessor::next() { return reader_->next(); }

bool Preprocessor::isDefined(std::string_view name) { return reader_->isDefined(name); }

} // namespace krn::frontend
