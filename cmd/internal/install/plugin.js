// Written by keepfs, which replaces and removes this file.
import { spawn } from "node:child_process"

const command = COMMAND

// ask gives keepfs one call in Claude Code's form. If keepfs is gone or fails, the answer is empty.
function ask(call) {
  return new Promise((resolve) => {
    const hook = spawn(command[0], command.slice(1), { stdio: ["pipe", "pipe", "ignore"], timeout: 30000, windowsHide: true })
    let answer = ""
    hook.stdout.setEncoding("utf8").on("data", (text) => (answer += text))
    hook.on("error", () => resolve("")).on("close", () => resolve(answer))
    hook.stdin.on("error", () => {}).end(JSON.stringify(call))
  }).then(JSON.parse).catch(() => ({}))
}

export const Keepfs = async ({ client, directory }) => {
  async function tell(hook_event_name, session_id, fields) {
    const answer = await ask({ hook_event_name, session_id, cwd: directory, ...fields })
    if (answer.systemMessage) {
      client.tui.showToast({ body: { message: answer.systemMessage, variant: "warning", duration: 20000 } }).catch(() => {})
    }
    return answer.hookSpecificOutput ?? {}
  }
  return {
    async event({ event }) {
      if (event.type === "session.created") await tell("SessionStart", event.properties.info.id)
      if (event.type === "session.idle") await tell("Stop", event.properties.sessionID)
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n")
      await tell("UserPromptSubmit", sessionID, { prompt, prompt_id: message.id })
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const answer = await tell("PreToolUse", sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args })
      if (answer.permissionDecision) throw new Error(answer.permissionDecisionReason)
    },
    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const answer = await tell("PostToolUse", sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args, tool_response: result?.output })
      if (answer.additionalContext && typeof result?.output === "string") result.output += "\n\n" + answer.additionalContext
    },
  }
}
