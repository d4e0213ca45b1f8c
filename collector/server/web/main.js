/** Starts the app: lists its screens, and shows the one that the address names. */
import { watchConnection } from "./lib/connection.js";
import { startRouter } from "./lib/router.js";
import { startTheme } from "./lib/theme.js";

startTheme();
watchConnection();
startRouter({
  "/": () => import("./screens/spiders.js"),
});
