import { language } from "../text/text.js";

const en = {
  title: "Sign in to Stepgate",
  token: "Admin token",
  hint: "The value of WORKFLOWS_ADMIN_TOKEN. If it is lost, run “stepgate token remove” on the server.",
  signIn: "Sign in",
  wrongToken: "That is not the admin token.",
  unreachable: "The server cannot be reached.",
};

/** @type {typeof en} */
const zh = {
  title: "登录 Stepgate",
  token: "管理员令牌",
  hint: "即 WORKFLOWS_ADMIN_TOKEN 的值。如已遗失，请在服务器上运行“stepgate token remove”。",
  signIn: "登录",
  wrongToken: "管理员令牌不正确。",
  unreachable: "无法连接到服务器。",
};

export const words = language === "zh-CN" ? zh : en;
