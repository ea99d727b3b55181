#include "lab/compare/captured_trial.hpp"

#include "lab/compare/mapped_file.hpp"

#include <cstring>

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;
using detail::item_kind;

constexpr std::int64_t least_ceiling_bytes = std::int64_t{256} << 20;

field field_for(const debug::field& one) {
  using enum debug::field::family;
  const item_kind kind = one.kind == signed_integer            ? item_kind::signed_integer
                         : one.kind == ieee_float              ? item_kind::ieee_float
                         : one.kind == brain_float             ? item_kind::brain_float
                         : one.kind == opaque && one.bytes > 1 ? item_kind::opaque
                                                               : item_kind::unsigned_integer;
  return {{kind, one.bytes, 1}, 0, one.offset, one.path, one.kind == pointer};
}

class builder {
 public:
  builder(std::span<const captured_launch> launches, const fs::path& folder,
          loaded_modules& modules)
      : launches_(launches), baseline_(launches.front()), folder_(folder), modules_(modules) {}

  captured_trial build() {
    trial& subject = made_.subject;
    subject.title = baseline_.name;
    subject.captured = true;
    for (const captured_launch& launch : launches_) {
      for (const reach& one : launch.reaches) {
        // A variable that only a candidate uses is its own affair, as is all that it points to.
        const bool is_own =
            one.way.starts_with(launch.record.module) && baseline_.reach_by(one.way) == nullptr;
        if (&launch == &baseline_ || is_own) add_buffer(launch, one.buffer);
      }
    }
    for (const captured_launch& launch : launches_) subject.on_gpu(launch.name, body_of(launch));
    subject.compulsory = traffic_of_baseline();
    return std::move(made_);
  }

 private:
  void add_buffer(const captured_launch& launch, std::size_t index) {
    const capture::saved_buffer& saved = launch.record.buffers[index];
    std::vector<buffer>& buffers = made_.subject.buffers;
    if (!by_serial_.try_emplace(saved.serial, buffers.size()).second) return;
    const contents met = mapped_contents(folder_ / saved.met);
    buffers.push_back({"",
                       role::scratch,
                       saved.bytes,
                       met,
                       met,
                       {},
                       saved.address % machine::alignment,
                       saved.address,
                       saved.variable.empty() ? nullptr : modules_.variable(launch.record, saved)});
    made_.baseline_use.emplace_back();
    made_.candidates_use.emplace_back();
    add_sections(launch, index);
    const bool written = saved.left != saved.met ||
                         std::ranges::any_of(made_.baseline_use.back(), &memory_use::writes);
    if (&launch == &baseline_) buffers.back().use = written ? role::in_place : role::input;
  }

  // Each pointer into an allocation starts a section, which runs to the next.
  void add_sections(const captured_launch& launch, std::size_t index) {
    buffer& whole = made_.subject.buffers.back();
    std::map<std::uint64_t, std::vector<const reach*>> starts;
    for (const reach& one : launch.reaches) {
      if (one.buffer == index)
        starts[one.offset % std::max<std::size_t>(whole.bytes, 1)].push_back(&one);
    }
    whole.name = starts.begin()->second.front()->name;
    if (const auto& [first, here] = *starts.begin(); first > 0)
      add_items("what comes before " + whole.name, 0, first, *here.front()->items, {});
    for (auto start = starts.begin(); start != starts.end(); ++start) {
      const std::size_t end =
          std::next(start) == starts.end() ? whole.bytes : std::next(start)->first;
      const reach& first = *start->second.front();
      add_items(first.name, start->first, end, *first.items, start->second);
    }
  }

  void add_items(const std::string& name, std::size_t start, std::size_t end,
                 const debug::type& items, const std::vector<const reach*>& ways) {
    section part{name, start, (end - start) / items.bytes, items.bytes, {}};
    std::ranges::transform(items.fields, std::back_inserter(part.fields), field_for);
    made_.subject.buffers.back().sections.push_back(part);
    memory_use& by_baseline = made_.baseline_use.back().emplace_back();
    memory_use& by_candidates = made_.candidates_use.back().emplace_back();
    for (const reach* way : ways) {
      for (const captured_launch& launch : launches_) {
        if (const reach* twin = launch.reach_by(way->way))
          (&launch == &baseline_ ? by_baseline : by_candidates) |= twin->use;
      }
    }
    if (start + part.bytes() < end)
      add_items("the bytes after " + name, start + part.bytes(), end, {}, {});
  }

  variant::body body_of(const captured_launch& launch) {
    struct pointer {
      const argument* given;
      std::size_t buffer;
    };
    std::vector<pointer> pointers;
    for (const argument& one : baseline_.arguments) {
      if (one.buffer)
        pointers.push_back({&one, by_serial_.at(baseline_.record.buffers[*one.buffer].serial)});
    }
    return [pointers, kernel = modules_.kernel(launch.record), &own = launch.record,
            &recorded = baseline_.record](const arguments& at) {
      std::vector<std::vector<std::uint8_t>> values = recorded.parameters;
      for (const auto& [given, index] : pointers) {
        const std::uint64_t address = reinterpret_cast<std::uint64_t>(at.pointers[index]) +
                                      given->bits -
                                      recorded.buffers[given->buffer.value_or(0)].address;
        std::memcpy(&values[given->parameter][given->offset], &address, sizeof(address));
      }
      std::vector<void*> addresses;
      for (std::vector<std::uint8_t>& value : values) addresses.push_back(value.data());
      launch_as_recorded(kernel, own, addresses.data(), at.stream);
    };
  }

  [[nodiscard]] traffic traffic_of_baseline() const {
    std::int64_t read = 0;
    std::int64_t written = 0;
    std::int64_t footprint = 0;
    for (std::size_t i = 0; const buffer& whole : made_.subject.buffers) {
      for (std::size_t part = 0; const memory_use& use : made_.baseline_use[i++]) {
        const auto bytes = static_cast<std::int64_t>(whole.sections[part++].bytes());
        read += use.needs_contents ? bytes : 0;
        written += use.writes ? bytes : 0;
        footprint += bytes;
      }
    }
    return {written < read / 8 ? traffic::like::read : traffic::like::copy, read + written,
            std::max(footprint, least_ceiling_bytes)};
  }

  std::span<const captured_launch> launches_;
  const captured_launch& baseline_;
  const fs::path& folder_;
  loaded_modules& modules_;
  captured_trial made_;
  std::map<std::uint64_t, std::size_t> by_serial_;
};

}  // namespace

captured_trial trial_of(std::span<const captured_launch> launches, const fs::path& folder,
                        loaded_modules& modules) {
  return builder(launches, folder, modules).build();
}

std::optional<fault> expect_baseline(engine& judge, trial& subject,
                                     const float_tolerance& tolerance, const fs::path& folder) {
  std::vector<region> results;
  for (buffer& whole : subject.buffers) {
    results.emplace_back();
    if (whole.use != role::in_place) continue;
    const writable_contents fresh = fresh_contents(folder, whole.bytes);
    results.back() = fresh.bytes;
    whole.expected = fresh.view;
  }
  if (auto failure = judge.observe(subject, results)) return failure;
  for (buffer& whole : subject.buffers) {
    if (whole.use != role::in_place) continue;
    for (section& part : whole.sections) set_tolerance(part, whole.expected.bytes(), tolerance);
  }
  return std::nullopt;
}

}  // namespace lanewise::lab
