#include "sibling.h"
#include "../once.h"
