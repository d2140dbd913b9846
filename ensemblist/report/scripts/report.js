// The report: the shared views, over data that came with the page.

import { pageData, showPage, versionViews } from "./views.js";

showPage(versionViews(pageData.overview, async (model) => pageData.importance[model]));
