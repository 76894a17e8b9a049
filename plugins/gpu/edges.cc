#include "plugins/gpu/edges.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <limits>

#include "plugins/gpu/edge_headers.h"
#include "plugins/gpu/kernel/edge_row.h"

namespace atomburn::gpu {
namespace {

using ledger::Op;
using ledger::U64;

constexpr size_t kRowsInEvidence = 3;

template <class Float>
std::vector<U64> FloatValues() {
  using Limits = std::numeric_limits<Float>;
  std::vector<U64> values;
  // 2 / epsilon is where adding 1 first ties, and 0.1 is never added exactly.
  for (const Float value :
       {Float(0), Float(0.1), Float(1), Float(3), 2 / Limits::epsilon(), Limits::min(),
        Limits::denorm_min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
    values.push_back(ledger::BitCast<ledger::BitsOf<Float>>(value));
    values.push_back(ledger::BitCast<ledger::BitsOf<Float>>(-value));
  }
  return values;
}

std::vector<U64> ValuesOf(const ledger::Kind& kind) {
  if (kind.is_float) return kind.bytes == 4 ? FloatValues<float>() : FloatValues<double>();
  std::vector<U64> values = {0,  1,      4,          10,         17,         20,        25,
                             31, 0xffff, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff};
  if (kind.bytes == 8) {
    values.insert(values.end(), {1ULL << 32, (1ULL << 32) + 1, ~0ULL << 32, ~0ULL >> 1, 1ULL << 63,
                                 ~1ULL, ~0ULL});
  }
  return values;
}

// Vendors differ on which NaN a sum gives, and on whether it flushes subnormals.
bool IsDefined(const ledger::Kind& kind, const Edge& edge) {
  if (!kind.is_float || (kind.op != Op::kAdd && kind.op != Op::kSub)) return true;
  for (const U64 bits : {edge.old, edge.operand, edge.result}) {
    const int sort = kind.bytes == 4 ? std::fpclassify(ledger::BitCast<float>(ledger::U32(bits)))
                                     : std::fpclassify(ledger::BitCast<double>(bits));
    if (sort == FP_NAN || sort == FP_SUBNORMAL) return false;
  }
  return true;
}

std::string Finding(const Edge& edge, const EdgeRow& row, U64 neighbour) {
  const U64 cell = neighbour | edge.result;
  if (row.reply == edge.old && row.cell == cell) return "";
  return fmt::format(
      "operand {:#x} on {:#x} replied {:#x} and left 8 bytes of {:#x}, where {:#x} is right",
      edge.operand, edge.old, row.reply, row.cell, cell);
}

}  // namespace

std::vector<Edge> EdgesOf(const ledger::Kind& kind) {
  const auto apply = ledger::Visit(kind, []<class A>(A) -> U64 (*)(U64, U64, U64) {
    return [](U64 old, U64 operand, U64 expected) -> U64 {
      using Bits = typename A::Bits;
      return A::Apply(Bits(old), {Bits(operand), Bits(expected), false});
    };
  });
  const std::vector<U64> values = ValuesOf(kind);
  std::vector<Edge> edges;
  for (const U64 old : values) {
    for (const U64 value : values) {
      // A CAS meets every value as what it expects, and as what it writes.
      const Edge edge{old, value, old, apply(old, value, old)};
      if (IsDefined(kind, edge)) edges.push_back(edge);
      if (kind.op == Op::kCas) edges.push_back({old, old ^ 2, value, apply(old, old ^ 2, value)});
    }
  }
  return edges;
}

Source EdgesSource(const Variant& variant) {
  const auto& [row, kernel] = kEdgeHeaders;
  Source source = SourceOf(variant, kernel);
  source.headers.push_back(row);
  return source;
}

Result RunEdges(Rig& rig, const Variant& variant, const Round& round) {
  const std::vector<Edge> edges = EdgesOf(variant.kind);
  const U64 neighbour = variant.kind.bytes == 4 ? (round.seed | 1) << 32 : 0;
  std::vector<EdgeRow> rows;
  rows.reserve(edges.size());
  for (const Edge& edge : edges)
    rows.push_back({neighbour | edge.old, edge.operand, edge.expected, ~edge.old});

  Device& device = *rig.Devices(round.seed)[0];
  const size_t bytes = rows.size() * sizeof(EdgeRow);
  const Region region = rig.Place(device, variant.memory, bytes, round.seed);
  rig.Copy(device, region.ForHost(), rows.data(), bytes);
  Stream& stream = rig.StreamOf(device);
  stream.Launch(rig.kernels().Get(device, EdgesSource(variant), "Edges"), {1, 1},
                EdgeParameters{reinterpret_cast<EdgeRow*>(region.For(device)),
                               static_cast<ledger::U32>(rows.size())});
  stream.Wait();
  rig.Copy(device, rows.data(), region.ForHost(), bytes);

  Result result{.operations = rows.size(), .attempted = rows.size()};
  std::vector<std::string> findings;
  for (size_t i = 0; i < rows.size(); ++i) {
    result.effective += edges[i].result != edges[i].old ? 1 : 0;
    std::string finding = Finding(edges[i], rows[i], neighbour);
    if (!finding.empty()) findings.push_back(std::move(finding));
  }
  if (findings.empty()) return result;
  result.status = ATOMBURN_VIOLATION;
  const auto shown = std::span(findings).first(std::min(findings.size(), kRowsInEvidence));
  result.message = fmt::format("{} of {} edges are wrong: {}", findings.size(), rows.size(),
                               fmt::join(shown, "; "));
  return result;
}

}  // namespace atomburn::gpu
