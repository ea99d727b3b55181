#include "lab/program/compile.hpp"

#include "lab/engine/machine.hpp"
#include "lab/program/build_cache.hpp"
#include "lab/program/process.hpp"
#include "lab/program/source_text.hpp"
#include "lab/program/toolkit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <regex>
#include <sstream>
#include <utility>

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;
using strings = std::vector<std::string>;

constexpr const char* log_name = "messages";
constexpr std::size_t longest_message = 2000;

// Anything that is not C or C++ by its name is taken for CUDA.
std::string plain_name(const fs::path& source) {
  std::string name = source.stem();
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const fs::path extension = source.extension();
  return name + (extension == ".c" || extension == ".cpp" || extension == ".cc" ? extension.string()
                                                                                : ".cu");
}

// For checking, device code is unoptimised because the optimiser erases faults. The simulator gets
// PTX for the oldest architecture that has all the usual intrinsics, since for later ones CUB takes
// instructions that it lacks. Unset host variables start as zero, so that every run is the same.
strings compile_flags(const build_request& request) {
  strings flags{"-g", "--extended-lambda", "--expt-relaxed-constexpr",
                "-Xcompiler=-ftrivial-auto-var-init=zero,-fopenmp"};
  if (request.purpose != build_for::comparing) {
    flags.insert(flags.end(),
                 {request.purpose == build_for::checking ? "-G" : "-lineinfo", "-arch=compute_80",
                  "-code=compute_80", "-Xcompiler=-Og,-Wuninitialized,-Wmaybe-uninitialized"});
    return flags;
  }
  const unsigned given = request.gpu_architecture;
  // Kernels are known by their host functions, which must not be folded into one.
  flags.insert(flags.end(), {fmt::format("-arch=compute_{}", given != 0 ? given : 80),
                             fmt::format("-code=compute_{},sm_{}", given != 0 ? given : 80,
                                         given != 0 ? given : 90),
                             "-Xptxas=-v", "-Xcompiler=-O2,-fno-ipa-icf"});
  return flags;
}

// On a GPU, a program gets the libraries whose headers it includes.
strings libraries_for(const std::vector<fs::path>& inputs) {
  constexpr std::array libraries{std::pair{"cublas_api.h", "-lcublas"},
                                 std::pair{"cufft.h", "-lcufft"}, std::pair{"curand.h", "-lcurand"},
                                 std::pair{"cusparse.h", "-lcusparse"},
                                 std::pair{"cusolverDn.h", "-lcusolver"}};
  strings flags;
  for (const auto& [header, flag] : libraries) {
    if (std::ranges::find(inputs, header, &fs::path::filename) != inputs.end())
      flags.emplace_back(flag);
  }
  return flags;
}

void stage(const staged_paths& paths, const build_request& request) {
  for (const auto& [name, source] : paths.copies) {
    fs::create_directory((paths.folder / name).parent_path());
    std::ofstream(paths.folder / name, std::ios::binary) << contents_of(source);
  }
  for (const auto& [name, folder] : paths.links)
    fs::create_directory_symlink(fs::absolute(folder / "."), paths.folder / name);
  std::ofstream macros(paths.folder / "macros.h");
  for (const std::string& macro : request.macros) {
    const std::size_t equals = macro.find('=');
    macros << "#define " << macro.substr(0, equals) << ' '
           << (equals == std::string::npos ? "1" : macro.substr(equals + 1)) << '\n';
  }
}

// Both nvcc's form, file(12): error: text, and the host compiler's, file:12:3: error: text.
std::vector<diagnostic> diagnostics_in(const std::string& log, const staged_paths& paths,
                                       const std::string& severity) {
  const std::regex form(R"((.+?)(?:\((\d{1,9})\)|:(\d{1,9})(?::\d+)?): (?:catastrophic |fatal )?)" +
                        severity + "[^:]*: (.*)");
  std::vector<diagnostic> found;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    std::smatch parts;
    line.resize(std::min(line.size(), longest_message));
    if (!std::regex_match(line, parts, form)) continue;
    found.push_back({paths.original(parts[1].str()), std::stoull(parts[2].str() + parts[3].str()),
                     parts[4], line.ends_with("[-Wuninitialized]")});
  }
  return found;
}

[[noreturn]] void explain_failure(const std::string& log, const staged_paths& paths) {
  if (const auto errors = diagnostics_in(log, paths, "error"); !errors.empty()) {
    const diagnostic& first = errors.front();
    throw cannot_judge(fmt::format(
        "the program does not compile\n{}:{}: {}\n    {}{}", first.file.string(), first.line,
        first.message, source_line(first.file, first.line),
        errors.size() > 1
            ? fmt::format("\n{} more errors follow from the compiler", errors.size() - 1)
            : ""));
  }
  std::smatch missing;
  if (std::regex_search(
          log, missing,
          std::regex(
              "undefined reference to "
              "`((?:cublas|cufft|curand|cusparse|cusolver|cudnn|nccl|npp|nvrtc|cu[A-Z])\\w*)"))) {
    throw cannot_judge(
        fmt::format("the program calls {}; CUDA's libraries and driver interface are not supported",
                    missing.str(1)));
  }
  throw cannot_judge("the program does not build\n" + log.substr(0, longest_message));
}

// From a makefile rule, in which a backslash escapes a space.
std::vector<fs::path> prerequisites(const std::string& rule) {
  std::vector<fs::path> files;
  std::string name;
  for (std::size_t i = rule.find(':') + 1; i <= rule.size(); ++i) {
    if (rule[i] == '\\' && rule[i + 1] == ' ') {
      name += rule[++i];
    } else if (static_cast<unsigned char>(rule[i]) > ' ' && rule[i] != '\\') {
      name += rule[i];
    } else if (!name.empty()) {
      files.emplace_back(std::exchange(name, ""));
    }
  }
  return files;
}

struct nvcc_run {
  bool succeeded = false;
  std::string log;
};

nvcc_run run_nvcc(const fs::path& nvcc, const staged_paths& paths, strings arguments) {
  nvcc_run done;
  arguments.insert(arguments.begin(), nvcc);
  const ending end = run({arguments, {{"TMPDIR", "."}, {"LC_ALL", "C"}}, paths.folder},
                         [&](std::string_view line) { (done.log += line) += '\n'; });
  if (end.way == ending::how::out_of_time) throw cannot_judge("nvcc took more than 10 minutes");
  done.succeeded = end.succeeded();
  return done;
}

// C++20 takes names, such as lerp, that older programs use for their own. Returns the messages.
std::string compile_unit(const fs::path& nvcc, const staged_paths& paths, strings arguments) {
  arguments.emplace_back("-std=c++20");
  const nvcc_run newer = run_nvcc(nvcc, paths, arguments);
  if (newer.succeeded) return newer.log;
  arguments.back() = "-std=c++17";
  const nvcc_run older = run_nvcc(nvcc, paths, arguments);
  if (older.succeeded) return older.log;
  explain_failure(std::ranges::min(newer.log, older.log, {},
                                   [&](const std::string& log) {
                                     return diagnostics_in(log, paths, "error").size();
                                   }),
                  paths);
}

std::string product_of(std::size_t unit, const build_request& request) {
  return fmt::format("{}.{}", unit, request.purpose == build_for::reading ? "ptx" : "o");
}

// Returns the linker's messages.
std::string link(const fs::path& nvcc, const staged_paths& paths, const strings& objects,
                 const strings& libraries) {
  strings arguments{"-arch=compute_80", "-cudart=shared",      "--cudadevrt=none",
                    "--no-device-link", "-Xcompiler=-fopenmp", "-o",
                    "program"};
  for (const strings& more : {objects, libraries})
    arguments.insert(arguments.end(), more.begin(), more.end());
  // NVIDIA's wheels have no file of this name. With -B, a toolkit's own is found before ours.
  fs::create_symlink(fs::absolute(runtime_library()), paths.folder / "libcudart.so");
  arguments.emplace_back("-Xcompiler=-B./");
  const nvcc_run done = run_nvcc(nvcc, paths, arguments);
  if (!done.succeeded) explain_failure(done.log, paths);
  for (const std::string& object : objects) fs::remove(paths.folder / object);
  return done.log;
}

// Returns every file that went into it.
std::vector<fs::path> build(const fs::path& nvcc, const staged_paths& paths,
                            const build_request& request) {
  const bool only_ptx = request.purpose == build_for::reading;
  std::string log;
  std::vector<fs::path> inputs;
  strings products;
  for (std::size_t unit = 0; unit < paths.copies.size(); ++unit) {
    const auto& [staged, source] = paths.copies[unit];
    if (only_ptx && !staged.ends_with(".cu")) continue;
    strings arguments = compile_flags(request);
    arguments.insert(arguments.end(), {"-include", "macros.h", "-I", paths.links[unit].first});
    for (std::size_t i = paths.copies.size(); i < paths.links.size(); ++i)
      arguments.push_back("-I" + paths.links[i].first);
    arguments.insert(arguments.end(), {"-MD", "-MF", "rule", only_ptx ? "-ptx" : "-c", staged, "-o",
                                       products.emplace_back(product_of(unit, request))});
    log += compile_unit(nvcc, paths, arguments);
    std::ranges::copy(prerequisites(contents_of(paths.folder / "rule")),
                      std::back_inserter(inputs));
    inputs.push_back(fs::absolute(source));
  }
  if (!only_ptx)
    log += link(nvcc, paths, products,
                request.gpu_architecture != 0 ? libraries_for(inputs) : strings());
  std::ofstream(paths.folder / log_name) << log;
  return inputs;
}

}  // namespace

staged_paths::staged_paths(fs::path in_folder, const build_request& request)
    : folder(std::move(in_folder)) {
  const auto add_link = [this](const fs::path& target) {
    links.emplace_back(fmt::format("folder{}", links.size()), target);
  };
  for (const fs::path& source : request.sources) {
    copies.emplace_back(fmt::format("source{}/{}", copies.size(), plain_name(source)), source);
    add_link(source.has_parent_path() ? source.parent_path() : ".");
  }
  std::ranges::for_each(request.include_folders, add_link);
}

fs::path staged_paths::original(const fs::path& seen) const {
  std::string name = seen;
  if (!folder.empty() && name.starts_with(folder.string() + '/'))
    name.erase(0, folder.string().size() + 1);
  while (name.starts_with("./")) name.erase(0, 2);
  for (const auto& [staged, source] : copies) {
    if (name == staged) return source;
  }
  for (const auto& [staged, target] : links) {
    if (name.starts_with(staged + '/'))
      return (target / name.substr(staged.size() + 1)).lexically_normal();
  }
  return seen;
}

built_program compile(const build_request& request, const std::function<void()>& on_start) {
  const fs::path nvcc = find_nvcc();
  std::ostringstream recipe;
  std::error_code missing;
  recipe << nvcc << fs::last_write_time(nvcc, missing).time_since_epoch().count()
         << fmt::format("{}", fmt::join(compile_flags(request), " ")) << product_of(0, request);
  for (const fs::path& source : request.sources) recipe << "source" << fs::absolute(source);
  for (const fs::path& folder : request.include_folders)
    recipe << "include" << fs::absolute(folder);
  for (const std::string& macro : request.macros) recipe << "macro" << std::quoted(macro);

  const cache_entry entry(recipe.str());
  built_program built{entry.folder() / "program", {entry.folder(), request}, request};
  if (!entry.is_current()) {
    on_start();
    entry.clear();
    try {
      stage(built.paths, request);
      const fs::file_time_type started = fs::last_write_time(entry.folder() / "macros.h");
      entry.mark_finished(build(nvcc, built.paths, request), started);
    } catch (...) {
      fs::remove_all(entry.folder());
      throw;
    }
  }
  for (const fs::directory_entry& one : fs::directory_iterator(entry.folder())) {
    if (one.path().extension() == ".ptx") built.ptx_files.push_back(one.path());
  }
  built.messages = contents_of(entry.folder() / log_name);
  built.unset_variables = diagnostics_in(built.messages, built.paths, "warning");
  std::erase_if(built.unset_variables,
                [](const diagnostic& one) { return !one.message.ends_with("uninitialized]"); });
  return built;
}

}  // namespace lanewise::lab
