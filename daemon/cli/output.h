// Where reports go.
#ifndef DAEMON_CLI_OUTPUT_H_
#define DAEMON_CLI_OUTPUT_H_

#include <string>

#include "daemon/cli/commands.h"
#include "daemon/report/report.h"

namespace atomburn {

int ExitCode(Verdict verdict);

// Throws a UsageError now, rather than lose the report of a long run.
void CheckOutputs(const Options& options);

// `-` is stdout.
void WriteFile(const std::string& file, const std::string& text);

// Text for people goes to stdout, unless a report does.
void Show(const Options& options, const std::string& text);

// Writes each report that the flags ask for.
void WriteReports(const Options& options, const Report& report);

}  // namespace atomburn

#endif  // DAEMON_CLI_OUTPUT_H_
