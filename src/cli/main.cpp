// The sanitizers need their own allocator.
#ifndef OVATE_SANITIZED
#include <mimalloc-new-delete.h>
#endif

#include "cli/command.h"

int main(int argument_count, char** arguments) { return ovate::run_command_line(argument_count, arguments); }
