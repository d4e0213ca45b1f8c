/** Starts the app: lists its screens, and shows the one that the address names. */
import { watchConnection } from "./lib/connection.js";
import { startRouter } from "./lib/router.js";
import { startTheme } from "./lib/theme.js";

startTheme();
watchConnection();
startRouter({
  "/": () => import("./screens/spiders.js"),
  "/pick": () => import("./picker/screen.js"),
  "/spiders/:name": () => import("./screens/spider.js"),
  "/spiders/:name/edit": () => import("./screens/editor.js"),
  "/spiders/:name/runs/:run": () => import("./screens/run.js"),
});
