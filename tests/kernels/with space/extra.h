// Only a build with WITH_EXTRA reads this.
#undef ONE
#define ONE 100
