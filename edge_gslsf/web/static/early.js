// Runs before the other scripts have arrived. The chart library is large, so a screen that needs it asks at once.

import { preloadLibrary } from "reports/plot.js";

if (/^#\/(point|live)\//.test(location.hash)) preloadLibrary();
