#include "../once.h"
#include "sibling.h"
