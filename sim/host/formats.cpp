#include "sim/host/formats.hpp"

#include "sim/host/reporting.hpp"

#include <string_view>

namespace lanewise::sim::host {
namespace {

// It calls nothing in the C library, whose functions would report the format itself.
class format_reader {
 public:
  explicit format_reader(const char* format) : at_(format) {}

  // Moves past the `%` of the next conversion. False at the end.
  bool find_conversion() {
    while (*at_ != '\0') {
      if (*at_++ == '%' && !skip('%')) return true;
    }
    return false;
  }

  bool skip(char letter) {
    if (*at_ != letter) return false;
    ++at_;
    return true;
  }

  bool skip_one_of(std::string_view letters) {
    return std::ranges::any_of(letters, [this](char letter) { return skip(letter); });
  }

  void skip_print_flags() {
    while (skip_one_of("-+ #0'I")) continue;
  }

  // The rest of a set such as [^]a-z].
  void skip_set() {
    skip('^');
    skip(']');
    while (*at_ != '\0' && !skip(']')) ++at_;
  }

  // Zero if there is none.
  std::size_t number() {
    std::size_t value = 0;
    for (; *at_ >= '0' && *at_ <= '9'; ++at_)
      value = value * 10 + static_cast<std::size_t>(*at_ - '0');
    return value;
  }

  struct length {
    std::size_t integer_bytes = sizeof(int);
    std::size_t float_bytes = sizeof(float);

    [[nodiscard]] bool is_long() const { return integer_bytes > sizeof(int); }
  };

  length length_modifier() {
    if (skip('h')) return {skip('h') ? sizeof(char) : sizeof(short)};
    if (skip('l')) return {sizeof(long), skip('l') ? sizeof(long double) : sizeof(double)};
    if (skip_one_of("Lq")) return {sizeof(long), sizeof(long double)};
    return {skip_one_of("jzt") ? sizeof(long) : sizeof(int)};
  }

 private:
  const char* at_;
};

constexpr std::string_view integer_letters = "diouxX";
constexpr std::string_view float_letters = "aAeEfFgG";

class argument_reader {
 public:
  explicit argument_reader(std::va_list arguments) { va_copy(rest_, arguments); }
  argument_reader(const argument_reader&) = delete;
  argument_reader& operator=(const argument_reader&) = delete;
  ~argument_reader() { va_end(rest_); }

  template <class Value>
  Value next() {
    return va_arg(rest_, Value);
  }

 private:
  std::va_list rest_;
};

// The most that a conversion reads of a string.
std::size_t read_precision(format_reader& format, argument_reader& arguments) {
  if (!format.skip('.')) return SIZE_MAX;
  if (!format.skip('*')) return format.number();
  const int precision = arguments.next<int>();
  return precision >= 0 ? static_cast<std::size_t>(precision) : SIZE_MAX;
}

// False if the conversion is unknown.
bool follow_print_conversion(format_reader& format, argument_reader& arguments, const void* code) {
  format.skip_print_flags();
  if (format.skip('*')) arguments.next<int>();
  format.number();
  const std::size_t limit = read_precision(format, arguments);
  const format_reader::length length = format.length_modifier();
  if (format.skip('s')) {
    const auto* text = arguments.next<const char*>();
    if (text != nullptr && !length.is_long())
      report_access(text, string_bytes(text, limit), host_access::read, code);
  } else if (format.skip_one_of(integer_letters) || format.skip('c')) {
    length.is_long() ? arguments.next<long>() : arguments.next<int>();
  } else if (format.skip_one_of(float_letters)) {
    length.float_bytes > sizeof(double) ? arguments.next<long double>() : arguments.next<double>();
  } else if (format.skip_one_of("pn")) {
    arguments.next<void*>();
  } else {
    return format.skip('m');
  }
  return true;
}

// How much a conversion of scanf has stored at `target`, which is null if it stores nothing.
std::optional<std::size_t> scanned_bytes(format_reader& format, const char* target,
                                         std::size_t width, format_reader::length length) {
  if (format.skip_one_of(integer_letters)) return length.integer_bytes;
  if (format.skip_one_of(float_letters)) return length.float_bytes;
  if (format.skip('p')) return sizeof(void*);
  if (length.is_long()) return std::nullopt;
  if (format.skip('c')) return std::max<std::size_t>(width, 1);
  if (format.skip('[')) {
    format.skip_set();
  } else if (!format.skip('s')) {
    return std::nullopt;
  }
  return target != nullptr ? string_bytes(target) : 0;
}

}  // namespace

void report_printed_strings(const char* format, std::va_list arguments, const void* code) {
  if (!is_observed() || format == nullptr) return;
  format_reader reader(format);
  argument_reader rest(arguments);
  while (reader.find_conversion() && follow_print_conversion(reader, rest, code)) continue;
}

void report_scanned_values(const char* format, std::va_list arguments, int assigned,
                           const void* code) {
  if (!is_observed()) return;
  format_reader reader(format);
  argument_reader rest(arguments);
  while (assigned > 0 && reader.find_conversion()) {
    const char* target = reader.skip('*') ? nullptr : rest.next<char*>();
    const std::size_t width = reader.number();
    const format_reader::length length = reader.length_modifier();
    const bool is_position = reader.skip('n');  // which scanf does not count
    const std::optional<std::size_t> bytes =
        is_position ? length.integer_bytes : scanned_bytes(reader, target, width, length);
    if (!bytes) return;
    if (target == nullptr) continue;
    report_access(target, *bytes, host_access::write, code);
    if (!is_position) --assigned;
  }
}

}  // namespace lanewise::sim::host
