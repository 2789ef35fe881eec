// The passes that change what a kernel does, and so run at every level. Each is described at the top of its own file.
#pragma once

#include "ir/module.h"

namespace krn::passes {

void divideAndSqrtInDouble(ir::Module &module);
/// The first goes before specialisation and the second after it.
void markInexactOperands(ir::Module &module);
void hideMarkedConstants(ir::Module &module);

void addChecks(ir::Module &module, Diagnostics &diagnostics);
void lowerFailures(ir::Module &module, Diagnostics &diagnostics);
void printTraps(ir::Module &module);
/// The first works on the kernels that have a fault record, and the second on those given.
void keepBarriersWhole(ir::Module &module);
void keepBarriersWholeIn(ir::Module &module, std::vector<ir::Function *> kernels);
void mendChannelOrders(ir::Module &module);
/// The kernel's pointer to the fault record, added if need be.
ir::Parameter *faultParameter(ir::Function &kernel);

} // namespace krn::passes
