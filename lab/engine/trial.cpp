#include "lab/engine/trial.hpp"

namespace lanewise::lab {

void trial::on_gpu(std::string name, variant::body run) {
  variants.push_back({std::move(name), processor::gpu, std::move(run)});
}

void trial::on_cpu(std::string name, variant::body run) {
  variants.push_back({std::move(name), processor::cpu, std::move(run)});
}

void trial::add_buffer(std::string name, role use, detail::item_type type, std::size_t count,
                       contents initial, contents expected, buffer_options options) {
  const section all{name, 0, count, type.bytes, {{type, options.tolerance}}};
  buffers.push_back({std::move(name),
                     use,
                     all.bytes(),
                     std::move(initial),
                     std::move(expected),
                     {all},
                     options.offset_items * type.bytes});
}

}  // namespace lanewise::lab
