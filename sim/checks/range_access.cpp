#include "sim/checks/range_access.hpp"

#include <fmt/format.h>

namespace lanewise::sim {
namespace {

void report_rival(device& gpu, const storage& buffer, std::uint64_t address,
                  const range_access& access, const race_side& rival) {
  const race_side own{*access.by, access.type, 0};
  const auto [low, high] = std::minmax({identity_of(own), identity_of(rival)});
  gpu.findings.add({finding_kind::race, nullptr, low, high}, [&] {
    return describe_race(own, rival, buffer.kind == memory_kind::pageable ? nullptr : buffer.label,
                         address - buffer.address);
  });
}

}  // namespace

void check_range(device& gpu, storage& buffer, std::uint64_t address, std::uint64_t bytes,
                 const range_access& access) {
  ++buffer.footprints_version;
  if (writes(access.type.kind)) ++buffer.version;
  const auto precedes = [&](const auto& earlier) { return access.known.covers(earlier); };
  for_each_page(address, bytes, [&](std::uint64_t first, std::uint64_t count) {
    page_footprints& page = buffer.page_at(first).footprints;
    for_each_rival(page, *access.by, access.type, first % page_bytes, count, precedes,
                   [&](const footprint& rival, std::size_t byte) {
                     report_rival(gpu, buffer, page_of(first) + byte, access,
                                  {*rival.by, rival.type, rival.site});
                   });
    if (!access.leaves_footprint) return;
    add_footprint(page, {access.by, access.type, 0, {first % page_bytes, count}}, access.known,
                  gpu.settled);
  });
}

void report_use_of_freed(device& gpu, const storage& buffer, std::uint64_t address,
                         const range_access& access) {
  if (buffer.freed_by && !access.known.covers(buffer.freed_by->when))
    return report_rival(gpu, buffer, address, access, {*buffer.freed_by, {access_kind::write}, 0});
  const accessor_label& by = *access.by;
  gpu.findings.add({finding_kind::use_after_free, nullptr, identity_of(by.at), 0}, [&] {
    return finding{fmt::format("{} uses {}, which is not allocated at that point", by.name,
                               buffer.label->name),
                   {{"here", 0, by.at}},
                   buffer.label};
  });
}

}  // namespace lanewise::sim
